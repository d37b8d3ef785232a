#pragma once

#include "training/teaching/teach_class.h"

namespace sed::training {

struct TeachingRequest {
  /// A model's name or folder. Empty: the one in `output`, or else "default".
  std::string base;
  std::filesystem::path output;
  /// Empty only to change the base.
  std::string label;
  /// Files, or folders of them.
  std::vector<std::pair<std::filesystem::path, Role>> recordings;
  /// Is given sentences for the user.
  std::function<void(const std::string&)> note;
  /// Is called often, and may throw to stop.
  std::function<void()> tick;
};

/// Teaches or corrects a class. On a new base, all are taught again. The output changes whole or not at all.
std::vector<Findings> teach(const TeachingRequest& request);

/// Removes a taught class, or the corrections of a built-in one, with their examples. Returns the label as
/// the model spells it.
std::string forget(const std::filesystem::path& model, const std::string& label);

}  // namespace sed::training
