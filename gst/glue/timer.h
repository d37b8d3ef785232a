#pragma once

#include <gst/gst.h>

#include <functional>
#include <memory>

namespace sed::gst {

/// Calls back again and again on the system clock's thread, which all timers share.
class Timer {
 public:
  /// `tick` returns how long to wait for the next call.
  explicit Timer(std::function<GstClockTime()> tick);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { stop(); }

  /// The first call comes at once.
  void start();
  /// Waits for a call that has begun. No other follows.
  void stop();

 private:
  struct State;
  std::shared_ptr<State> state_;  // shared with the clock's entry, which may outlive the timer
};

}  // namespace sed::gst
