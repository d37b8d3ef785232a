#pragma once

#include "sed/event.h"
#include "stream/messages.h"

namespace sed::gst {

/// How one stream's audio arrives, and so when it sounded by the wall clock.
class Pace {
 public:
  /// Asks upstream, which is sure of its answers once a buffer has come.
  Pace(GstElement* element, GstPad* sink_pad);

  /// It has a live source, or comes over HTTP and has no end.
  bool is_live() const { return live_; }
  bool is_recording() const { return recording_; }

  /// The audio up to this timestamp is here.
  void arrived(GstClockTime timestamp);
  /// For a live stream. It is never later than the audio's arrival.
  UtcTime utc_time(const Moment& moment) const;

 private:
  GstElement* element_;
  bool clocked_;  // its timestamps come from the pipeline's clock
  bool live_, recording_;

  // Audio that is timed by counting comes in bursts, and drifts. The earliest arrival says most of when it
  // sounded, so this is the least that the monotonic clock has lately been ahead of the timestamps.
  GstClockTimeDiff lead_ = G_MAXINT64 / 2;
  GstClockTimeDiff arrived_at_ = 0;
};

}  // namespace sed::gst
