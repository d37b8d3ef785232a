#pragma once

#include <cmath>
#include <cstdint>

namespace sed {

inline constexpr int kSampleRate = 16000;

/// A position or a duration, in samples at kSampleRate.
using Samples = std::int64_t;

inline Samples to_samples(double seconds) { return std::llround(seconds * kSampleRate); }
constexpr double to_seconds(Samples samples) { return static_cast<double>(samples) / kSampleRate; }

/// A level is the RMS of this much audio, without any DC offset, in dBFS.
inline constexpr Samples kLevelStep = kSampleRate / 50;
/// That of digital silence.
inline constexpr float kSilentLevel = -120;

/// How many units of `size` it takes to cover `length`, which is not negative.
constexpr std::int64_t units_covering(std::int64_t length, std::int64_t size) {
  return (length + size - 1) / size;
}

}  // namespace sed
