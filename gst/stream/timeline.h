#pragma once

#include <algorithm>

#include "stream/time.h"

namespace sed::gst {

/// Gives a stream's samples their times. It counts samples from an anchor, and lets the anchor creep after
/// the buffers' timestamps, so that jitter averages out and a drifting clock is followed without a break.
class Timeline {
 public:
  /// What to do before taking a buffer.
  struct Step {
    bool restart = false;
    Samples silence = 0;
  };

  Timeline() = default;
  explicit Timeline(GstClockTime start) : anchor_(static_cast<GstClockTimeDiff>(start)) {}

  Step meet(GstClockTime timestamp, Samples length) {
    if (!GST_CLOCK_TIME_IS_VALID(timestamp)) return {};
    const GstClockTimeDiff error = static_cast<GstClockTimeDiff>(timestamp) - anchor_ - to_time(count_);
    if (count_ == 0) {
      anchor_ += error;
    } else if (std::abs(error) >= kLongestHole) {
      return {.restart = true};
    } else if (error >= kShortestHole) {
      return {.silence = to_sample_count(error)};
    } else {
      anchor_ +=
          (error - std::clamp(error, -kRounding, kRounding)) * std::min(length, kFollowing) / kFollowing;
    }
    return {};
  }

  void advance(Samples length) { count_ += length; }
  GstClockTime time_of(Samples position) const { return shifted(anchor_, position); }
  Samples length() const { return count_; }
  GstClockTime end() const { return time_of(count_); }
  /// For a stream that follows straight on.
  Timeline next() const { return Timeline(end()); }

 private:
  static constexpr GstClockTimeDiff kRounding = GST_MSECOND;  // of containers' timestamps
  static constexpr GstClockTimeDiff kShortestHole = 80 * GST_MSECOND;
  static constexpr GstClockTimeDiff kLongestHole = GST_SECOND;
  static constexpr Samples kFollowing = Samples{2} * kSampleRate;  // the time constant

  GstClockTimeDiff anchor_ = 0;
  Samples count_ = 0;
};

}  // namespace sed::gst
