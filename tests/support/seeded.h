#pragma once

// Numbers that follow from a name alone, exactly as tests/reference/seeded.py makes them, and other test
// audio.

#include <functional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "sed/features.h"

namespace sed::test {

std::vector<float> noise(const std::string& name, std::size_t count);
std::vector<float> seeded_audio(Samples count);

struct Tone {
  double hz, onset, offset;
};
inline constexpr double kLow = 200;
inline constexpr double kHigh = 5800;
/// Silence with tones in it, which start and end without a click.
std::vector<float> tones(double seconds, const std::vector<Tone>& tones, int rate = kSampleRate);

/// Calls `take` with `values` in pieces of random length, of up to `most` units.
void in_random_pieces(std::span<const float> values, std::size_t unit, std::size_t most, std::uint32_t seed,
                      const std::function<void(std::span<const float>)>& take);

/// All frames of the audio.
Features features_of(std::span<const float> audio, const FrontEnds& front_ends);
void append(Features& features, const Features& more);

template <typename T>
void append(std::vector<T>& items, const std::vector<T>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

/// Changes, inserts, drops or cuts off a few bytes.
std::string mutated(std::string bytes, std::mt19937& random);

/// How many rounds a randomised test takes: `usual`, times SED_TEST_ROUNDS if that is set.
int rounds(int usual);

}  // namespace sed::test
