#pragma once

#include "consumers/clip_file.h"
#include "glue/worker.h"
#include "sed/event_writer.h"

namespace sed::gst {

/// Writes one clip after another on a thread of its own. A clip that fails gives a warning, and no file.
class ClipWriter {
 public:
  /// Makes the folder.
  explicit ClipWriter(const std::filesystem::path& folder);

  void open(std::string name, ClipFormat format);
  /// With `may_drop`, it gives up the clip rather than add to a queue that is full.
  void write(std::vector<std::int32_t> samples, bool may_drop);
  /// `record` lacks only its location.
  void close(ClipRecord record);

  struct Outcome {
    std::vector<ClipRecord> clips;
    std::vector<std::string> warnings;
  };
  /// What has happened since the last call.
  Outcome collect();
  Worker& worker() { return worker_; }

 private:
  struct State;
  void add(std::size_t bytes, std::move_only_function<void(State&)> job);

  std::filesystem::path folder_;
  std::shared_ptr<State> state_;
  // Of the present clip.
  std::move_only_function<void(State&)> pending_;  // opens its file, once there is something to write
  bool dropped_ = false;
  Worker worker_;
};

}  // namespace sed::gst
