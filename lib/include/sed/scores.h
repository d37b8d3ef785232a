#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "sed/model.h"

namespace sed {

/// Rows of one score for each class. Every class runs at its own delay: row i holds its score for frame
/// i - delay. Where that lies before the stream's start or after its end, the row holds kNoScore.
using Scores = std::vector<float>;

inline constexpr float kNoScore = std::numeric_limits<float>::quiet_NaN();
inline bool is_score(float value) { return !std::isnan(value); }

/// What the rows of a stream of Scores mean.
struct ScoreLayout {
  Classes classes;
  /// The length of a frame.
  Samples frame = 0;
  /// For each class, in frames.
  std::vector<int> delays;

  std::size_t columns() const { return classes.labels.size(); }
};

}  // namespace sed
