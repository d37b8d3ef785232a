#pragma once

#include "common/files.h"
#include "gst-sed/score_tap.h"

namespace sed::tools {

/// An input's frame scores, as sed_scores_eval reads them: rows without gaps, each of some length.
class ScoreFile {
 public:
  ScoreFile(const std::filesystem::path& path, GstElement* detector, const std::vector<std::string>& labels);

  /// Puts the file in place, once the pipeline has stopped.
  void finish();

 private:
  void add(double time, std::span<const float> scores);
  void add_row(double offset, std::span<const float> scores);

  AtomicFile file_;
  std::string pending_;
  double end_ = 0;
  ScoreTap tap_;
};

}  // namespace sed::tools
