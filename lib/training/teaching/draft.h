#pragma once

#include <filesystem>

namespace sed::training {

/// A copy of a folder, which takes its place whole on commit(). Until then, and without it, the folder stays
/// as it was. Two drafts of one folder take turns.
class Draft {
 public:
  /// The folder need not exist.
  explicit Draft(const std::filesystem::path& folder);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  const std::filesystem::path& path() const { return path_; }
  void commit();

 private:
  std::filesystem::path folder_, path_;
  int parent_ = -1;  // locked
};

}  // namespace sed::training
