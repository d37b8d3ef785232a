#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sed::audio {

struct LeftOut {
  std::filesystem::path path;
  /// A sentence.
  std::string reason;
  /// It may well hold recordings, which are now missing.
  bool is_fault = false;
};

struct Found {
  /// In order.
  std::vector<std::filesystem::path> files;
  std::vector<LeftOut> left_out;
};

/// The recordings below a folder, by their extensions and through links. Only what is hidden, and the notes,
/// tables and pictures that lie beside recordings, are passed over without a word.
Found find_recordings(const std::filesystem::path& folder);

}  // namespace sed::audio
