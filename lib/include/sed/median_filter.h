#pragma once

#include <span>

#include "sed/scores.h"

namespace sed {

/// Filters each class with a median of its own length, which adds half that length to the class's delay.
/// The stream's edges are mirrored, and an even length takes the upper middle value, as in SciPy.
class MedianFilter {
 public:
  /// The lengths are `input.classes.medians`.
  explicit MedianFilter(const ScoreLayout& input);

  Scores push(std::span<const float> rows);
  /// Ends the stream: returns its remaining rows and resets.
  Scores drain();
  void reset();

  const ScoreLayout& layout() const { return layout_; }

 private:
  struct Column {
    std::int64_t length = 1;
    std::vector<float> history = {};  // a ring of the last `length` scores
    std::vector<float> sorted = {};   // the same in order, between two infinities
    std::vector<float> spare = {};
    std::int64_t received = 0;
    std::int64_t next = 0;  // the frame to put out, counted from the first score's arrival

    void add(float score);
    float median_at_edge(std::int64_t first) const;
  };

  static float step(Column& column, float score);

  ScoreLayout layout_;
  std::vector<Column> columns_;
  bool started_ = false;
};

}  // namespace sed
