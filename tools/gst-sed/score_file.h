#pragma once

#include "common/files.h"
#include "gst-sed/input.h"

namespace sed::tools {

/// An input's frame scores, as sed_scores_eval reads them: rows without gaps, each of some length.
class ScoreFile {
 public:
  ScoreFile(const Input& input, const std::vector<std::string>& labels);

  void add(Samples time, Samples frame, std::span<const float> scores);
  /// Puts the file in place.
  void finish();

 private:
  void add_row(Samples offset, std::span<const float> scores);

  const Input& input_;
  AtomicFile file_;
  std::string pending_;
  Samples end_ = 0;
};

}  // namespace sed::tools
