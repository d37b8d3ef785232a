#pragma once

#include "gst-sed/input.h"
#include "sed/ensemble.h"

namespace sed::tools {

/// What the user asked for, for each of some labels.
struct Rules {
  /// Throws for an unknown label, or a value out of range.
  Rules(const Input& input, const std::vector<std::string>& labels);

  std::vector<bool> wanted;
  /// Times are in seconds, and levels in dBFS.
  std::vector<std::optional<double>> thresholds, holds, min_durations, min_levels;
};

/// When and how often an input is scored.
Schedule schedule_of(const Input& input, const ModelInfo& model);

/// The labels that an input reports.
std::vector<std::string> reported_labels(const Input& input, const ModelInfo& model);

/// The settings that decide what an input reports, in words.
std::string describe_settings(const Input& input);

}  // namespace sed::tools
