#pragma once

#include <array>

#include "engine/linear.h"
#include "sed/features.h"

namespace sed {

/// Turns one stream's spectrogram into frames of tones: how far each band stands out from its neighbours,
/// less most of what it did just before. Neither the level nor the colour of a microphone changes that.
class Tones {
 public:
  static constexpr int kBands = 64;
  static constexpr Samples kFrame = 1280;
  static const FrontEnd& front_end() { return FrontEnd::named("f64-ac"); }

  /// Takes the front end's next frames.
  Matrix push(std::span<const float> spectrogram);

 private:
  using Bands = std::array<float, kBands>;

  Bands finish_frame();

  Bands sum_{}, recent_{};
  int summed_ = 0;
};

/// Looks for some sequences of tones in a stream.
class Patterns {
 public:
  struct Match {
    /// The correlation of the last two seconds or so with the pattern, at the best alignment.
    float similarity = 0;
    /// The frame of the pattern that then sounds now.
    std::int64_t position = 0;
  };
  /// For each frame of each pattern, fading sums over the stream as if that frame sounded now.
  struct State {
    std::vector<float> products, energies;
  };

  explicit Patterns(std::span<const Matrix> patterns);

  std::size_t size() const { return ends_.size(); }
  std::int64_t frames() const { return std::ssize(energies_); }
  /// Takes the stream's next tones, and gives [frame][pattern].
  std::vector<Match> match(const Matrix& tones, State& state) const;

 private:
  Linear products_;
  std::vector<float> energies_;  // the patterns' own, in turn
  std::vector<std::int64_t> ends_;
};

/// The best of a class's matches at one frame; or none, if one of its rivals is about as similar.
Patterns::Match winner(std::span<const Patterns::Match> own, std::span<const Patterns::Match> rivals);

}  // namespace sed
