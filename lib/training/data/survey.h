#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sed::training {

/// What a data folder holds, from its listings, labels and the recordings' headers.
struct Survey {
  /// In order. Of the spellings of one label, the commonest stands for all.
  std::vector<std::string> labels;
  /// For the user: the files of each class, and all that is left out or read otherwise than it is written.
  std::vector<std::string> lines;
  /// How many recordings have no label.
  std::int64_t unlabelled = 0;
  /// Changes with any recording's name, size or labels.
  std::string fingerprint;

  static Survey of(const std::filesystem::path& folder);
};

}  // namespace sed::training
