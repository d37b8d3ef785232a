#include "stream/pace.h"

#include "stream/queries.h"

namespace sed::gst {
namespace {

// The lead may grow by one part in so many of the time that passes.
constexpr GstClockTimeDiff kDriftDivisor = 50;

GstClockTimeDiff monotonic_now() { return g_get_monotonic_time() * GST_USECOND; }

}  // namespace

Pace::Pace(GstElement* element, GstPad* sink_pad) : element_(element) {
  const bool live_source = upstream_is_live(sink_pad).value_or(false);
  const bool http = upstream_is_http(sink_pad);
  clocked_ = live_source && !http;
  recording_ = !live_source && upstream_is_recording(sink_pad);
  live_ = live_source || (http && !recording_);
}

void Pace::arrived(GstClockTime timestamp) {
  const GstClockTimeDiff now = monotonic_now();
  lead_ = std::min(lead_ + (now - std::exchange(arrived_at_, now)) / kDriftDivisor,
                   GST_CLOCK_DIFF(timestamp, now));
}

UtcTime Pace::utc_time(const Moment& moment) const {
  GstClockTimeDiff age = GST_CLOCK_DIFF(moment.timestamp + lead_, monotonic_now());
  if (const auto now = clocked_ ? running_time_now(element_) : std::nullopt)
    age = std::max(age, GST_CLOCK_DIFF(moment.running_time, *now));
  return std::chrono::system_clock::now() - std::chrono::nanoseconds(age);
}

}  // namespace sed::gst
