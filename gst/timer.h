#pragma once

#include <gst/gst.h>

#include <functional>
#include <mutex>

namespace sed::gst {

/// Calls back again and again on the system clock's thread, which all timers share.
class Timer {
 public:
  /// `tick` returns how long to wait for the next call. The element owns the timer, and is kept alive for it.
  Timer(GstElement* element, std::function<GstClockTime()> tick)
      : element_(element), tick_(std::move(tick)) {}

  /// The first call comes at once.
  void start();
  /// A call that has begun may still be running when this returns.
  void stop();

 private:
  void arm(GstClockTime wait);
  void fire(GstClockID id);

  GstElement* element_;
  std::function<GstClockTime()> tick_;
  std::mutex mutex_;  // guards `id_`
  GstClockID id_ = nullptr;
};

}  // namespace sed::gst
