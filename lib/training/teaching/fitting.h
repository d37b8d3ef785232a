#pragma once

// The two ways to find a taught sound, and how well each does.

#include "training/teaching/listener.h"

namespace sed::training {

/// The excerpts of one recording, or a single one if there is only one recording.
struct Sample {
  std::string name;
  std::vector<Excerpt> excerpts;
  /// For each excerpt. Those at even places keep their speed.
  std::vector<std::vector<Excerpt>> copies = {};
};

/// What is found of each sample by a fit to the others.
struct Trial {
  /// For each sample; empty if there is only one.
  std::vector<bool> found;
  /// The share of their spoilt copies.
  double copies_found = 0;
  /// The samples that have next to nothing in common with the others.
  std::vector<std::string> strays;
};

/// A kind of sound: the direction in which its summaries lie.
struct Prototypes {
  /// As a head's weights, with a logit of 0 at the threshold.
  Matrix weight, gate;
  /// Summaries of the sound.
  Matrix summaries;
  Trial trial;
};

/// The weights and the bias that give how many of the negatives' standard deviations a summary lies beyond
/// `threshold`, towards `mean`.
Vector row_towards(Vector mean, float threshold, const Matrix& negatives);

Prototypes fit_prototypes(std::span<const Sample> samples, const Listener& listener,
                          const std::function<void()>& tick);

/// One particular sound, or a few: their sequences of tones.
struct Tunes {
  /// The similarity from which a pattern counts as found, and the logits to a unit of similarity.
  static constexpr float kThreshold = 0.57, kSlope = 20;

  std::vector<Matrix> patterns;
  Trial trial;
};

/// Nothing unless most samples repeat another's tones. In `one_recording` they have to do that more closely.
std::optional<Tunes> fit_tunes(std::span<const Sample> samples, bool one_recording);
/// The mean tones of the sound, over those of its copies that keep their speed.
Matrix pattern_of(const Excerpt& excerpt, std::span<const Excerpt> copies);
/// For each frame, the similarity of the best of the patterns; 0 where a rival is about as similar.
Vector similarities(const Matrix& tones, std::span<const Matrix> patterns,
                    std::span<const Matrix> rivals = {});

/// `count` spoilt copies, as Sample::copies has them.
std::vector<Excerpt> copies_of(const Excerpt& excerpt, int count, double bend,
                               std::span<const Audio> backgrounds);

}  // namespace sed::training
