#pragma once

#include <deque>
#include <functional>
#include <span>

#include "sed/scores.h"

namespace sed {

/// Takes the classes' delays out of a stream of rows, and hands on each frame once all its scores are in.
class ScoreFrames {
 public:
  /// Gets the frame's position in the stream, and a score for each class.
  using Receiver = std::function<void(Samples, std::span<const float>)>;

  explicit ScoreFrames(const ScoreLayout& layout) : frame_(layout.frame), waiting_(layout.columns()) {}

  void push(std::span<const float> rows, const Receiver& receive) {
    std::vector<float> scores(waiting_.size());
    for (; !rows.empty(); rows = rows.subspan(scores.size())) {
      bool complete = true;
      for (std::size_t c = 0; c < scores.size(); ++c) {
        if (is_score(rows[c])) waiting_[c].push_back(rows[c]);
        complete = complete && !waiting_[c].empty();
      }
      if (!complete) continue;
      for (std::size_t c = 0; c < scores.size(); ++c) {
        scores[c] = waiting_[c].front();
        waiting_[c].pop_front();
      }
      receive(frame_ * frames_++, scores);
    }
  }

 private:
  Samples frame_;
  std::vector<std::deque<float>> waiting_;
  std::int64_t frames_ = 0;
};

}  // namespace sed
