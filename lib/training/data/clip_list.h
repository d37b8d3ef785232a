#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sed::training {

struct ClipEntry {
  std::filesystem::path path;
  std::string kind = "clip";
  std::string group;
  /// It is not of the split `train`.
  bool valid = false;
  /// The rarest comes first.
  std::vector<std::string> labels = {};
  std::vector<std::string> unsure = {};
};

/// The isolated clips of a folder that has a clips.tsv, or a folder for each class.
std::vector<ClipEntry> read_clip_list(const std::filesystem::path& folder);

}  // namespace sed::training
