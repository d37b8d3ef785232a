#pragma once

#include <atomic>

#include "glue/values.h"
#include "stream/backlog.h"

namespace sed::gst {

enum class Overload { automatic, wait, skip };
template <>
GType enum_type<Overload>();

/// Decides what happens to sedensemble's input when scoring falls behind: it waits, or it is skipped.
/// It runs on the input's thread.
class Admission {
 public:
  Admission(GstElement* element, GstPad* sink_pad, Backlog& backlog)
      : element_(element), sink_pad_(sink_pad), backlog_(backlog) {}

  void configure(Overload overload, GstClockTime max_lag);
  void start_segment(GstEvent* event);
  /// Returns when there is room for the buffer, if only because the audio before it has been skipped.
  void admit(GstBuffer* buffer);

  // Any thread may ask these.
  bool skips() const { return skips_; }
  GstClockTime skipped() const { return skipped_; }

 private:
  void look_upstream();
  bool make_room(GstBuffer* buffer);
  void skip();

  GstElement* element_;
  GstPad* sink_pad_;
  Backlog& backlog_;
  Overload overload_ = Overload::automatic;
  GstClockTime max_lag_ = 0;

  GstSegment segment_{};
  std::optional<bool> live_;
  bool passed_on_ = false;
  std::chrono::steady_clock::time_point looked_at_;
  std::optional<std::chrono::steady_clock::time_point> warned_at_;
  std::atomic<bool> skips_ = false;
  std::atomic<GstClockTime> skipped_ = 0;
};

}  // namespace sed::gst
