#pragma once

#include "glue/worker.h"
#include "gst-sed/console.h"

namespace sed::tools {

/// Deletes the oldest clips in a folder, on a thread of its own. A clip is a file whose tags give its own
/// name, so one that was renamed, copied or moved stays, like any other file.
class ClipKeeper {
 public:
  ClipKeeper(const Input& input, std::shared_ptr<Console> console);

  bool has_the_limits_of(const Input& input) const;
  /// Looks through the folder.
  void sweep();
  void add(const std::filesystem::path& clip);
  void finish() { worker_.finish(std::chrono::seconds(30)); }

 private:
  struct Folder;
  std::shared_ptr<Folder> folder_;
  gst::Worker worker_{"clip-keeper", 1};
};

}  // namespace sed::tools
