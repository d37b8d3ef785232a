#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "glue/handles.h"

namespace sed::gst {

/// The spectrogram buffers and the events that wait between sedensemble's input and the thread that scores
/// them.
class Backlog {
 public:
  using Item = std::variant<Owned<GstBuffer>, Owned<GstEvent>>;
  using Deadline = std::chrono::steady_clock::time_point;

  // The input's side.

  /// Waits until less than `limit` of audio is queued, the flow has stopped, or the deadline has passed.
  /// Returns false in the last case.
  bool wait_for_room(GstClockTime limit, std::optional<Deadline> deadline = {});
  /// Returns the flow. Unless that is OK, a buffer is dropped.
  GstFlowReturn add(Item item);
  /// Drops all queued audio, and returns how much that was.
  GstClockTime drop_audio();

  // The scoring thread's side.

  /// The next event, or all the buffers before one. Waits for either; empty once it is flushing.
  std::vector<Item> take();
  void set_flow(GstFlowReturn flow);

  /// It flows only between open() and close().
  void open();
  void close();
  /// Empties it, lets it flow again if it is open, and returns the events that were dropped.
  std::vector<Owned<GstEvent>> restart();
  /// The audio that is queued or being scored.
  GstClockTime lag() const;

 private:
  mutable std::mutex mutex_;  // guards all below
  std::condition_variable added_, taken_;
  std::deque<Item> items_;
  GstClockTime queued_ = 0, in_hand_ = 0;
  bool open_ = false;
  GstFlowReturn flow_ = GST_FLOW_FLUSHING;
};

}  // namespace sed::gst
