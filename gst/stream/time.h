#pragma once

// The library counts samples, and GStreamer nanoseconds.

#include <gst/gst.h>

#include <algorithm>
#include <optional>

#include "sed/names.h"
#include "sed/samples.h"

namespace sed::gst {

inline constexpr GstClockTimeDiff kSampleTime = GST_SECOND / kSampleRate;
constexpr GstClockTimeDiff to_time(Samples samples) { return samples * kSampleTime; }
constexpr Samples to_sample_count(GstClockTime time) { return static_cast<Samples>(time / kSampleTime); }
/// For a property whose -1 means the model's value.
constexpr std::optional<Samples> if_set(GstClockTime time) {
  return GST_CLOCK_TIME_IS_VALID(time) ? std::optional(to_sample_count(time)) : std::nullopt;
}
/// For each label its own time among the "LABEL=NANOSECONDS" of `items`, or else `general` if that is set.
inline std::vector<std::optional<Samples>> times_per_class(std::span<const std::string> items,
                                                           GstClockTime general,
                                                           std::span<const std::string> labels,
                                                           GstClockTime most) {
  std::vector<std::optional<Samples>> times;
  for (const std::optional<double>& own : per_class(items, labels, static_cast<double>(most)))
    times.push_back(if_set(own ? static_cast<GstClockTime>(*own) : general));
  return times;
}
/// `time` moved by `samples`, but not to before 0.
constexpr GstClockTime shifted(GstClockTime time, Samples samples) {
  return std::max<GstClockTimeDiff>(0, static_cast<GstClockTimeDiff>(time) + to_time(samples));
}

/// The pipeline's running time, while the element is playing.
inline std::optional<GstClockTime> running_time_now(GstElement* element) {
  GST_OBJECT_LOCK(element);
  const bool playing =
      GST_STATE(element) == GST_STATE_PLAYING || GST_STATE_NEXT(element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(element);
  const GstClockTime now = playing ? gst_element_get_current_running_time(element) : GST_CLOCK_TIME_NONE;
  return GST_CLOCK_TIME_IS_VALID(now) ? std::optional(now) : std::nullopt;
}

}  // namespace sed::gst
