#pragma once

#include "metrics/annotations.h"
#include "training/data/audio_file.h"
#include "training/random.h"

namespace sed::training {

/// A short piece of audio, and when the sound in question sounds in it.
struct Excerpt {
  /// The most that it holds of the sound, in seconds.
  static constexpr double kLongest = 8;

  Audio audio;
  metrics::Spans spans;

  /// The parts of `spans` that lie within `range`, and a little audio around that.
  static Excerpt of(std::span<const float> audio, const metrics::Spans& spans, metrics::Span range);
  metrics::Span extent() const { return {spans.front().onset, spans.back().offset}; }
};

/// The sound as another microphone might get it in another room, `speed` times as fast and as high. The noise
/// is at times one of `backgrounds`. At a speed of 1 the sound moves by a multiple of 80 ms.
Excerpt spoil(const Excerpt& excerpt, double speed, std::span<const Audio> backgrounds, Random& random);

}  // namespace sed::training
