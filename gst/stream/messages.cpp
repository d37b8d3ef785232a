#include "stream/messages.h"

#include <ranges>

namespace sed::gst {
namespace {

void set_time(GstStructure* s, const char* name, Samples time) { set_field<guint64>(s, name, to_time(time)); }

void set_utc_time(GstStructure* s, std::optional<UtcTime> time) {
  if (time) set_field<guint64>(s, "utc-time", time->time_since_epoch().count());
}

Samples time_in(const GstStructure* s, const char* name) {
  return to_sample_count(field<guint64>(s, name).value_or(0));
}

std::optional<UtcTime> utc_time_in(const GstStructure* s) {
  return field<guint64>(s, "utc-time").transform([](guint64 time) {
    return UtcTime(std::chrono::nanoseconds(time));
  });
}

template <typename T>
T value_in(const GstStructure* s, const char* name) {
  return field<T>(s, name).value_or(T());
}

}  // namespace

Moment::Moment(GstClockTime timestamp, const GstSegment& segment)
    : timestamp(std::clamp(timestamp, segment.start, segment.stop)),
      stream_time(gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, this->timestamp)),
      running_time(gst_segment_to_running_time(&segment, GST_FORMAT_TIME, this->timestamp)) {
  if (!GST_CLOCK_TIME_IS_VALID(stream_time)) stream_time = this->timestamp;
  if (!GST_CLOCK_TIME_IS_VALID(running_time)) running_time = segment.base;
}

Owned<GstStructure> structure_of(const TimedEvent& timed) {
  const auto& [event, start, end, closed, recordable] = timed;
  GstStructure* s = gst_structure_new_empty(end ? "sed-offset" : "sed-onset");
  set_field<guint64>(s, "id", event.id);
  set_field(s, "label", event.label);
  set_field(s, "class-index", static_cast<int>(event.class_index));
  set_field(s, "score", event.score);
  set_field(s, "stream-name", event.stream);
  set_field(s, "timestamp", start.timestamp);
  set_field(s, "stream-time", start.stream_time);
  set_field(s, "running-time", start.running_time);
  set_utc_time(s, event.began);
  if (!end) return own(s);
  set_field(s, "duration", end->timestamp - start.timestamp);
  set_field(s, "end-stream-time", end->stream_time);
  set_field(s, "end-running-time", end->running_time);
  set_field(s, "reason", std::string(to_string(event.reason)));
  set_field(s, "count", event.count);
  if (event.level) set_field(s, "level", *event.level);
  return own(s);
}

Owned<GstStructure> structure_of(const StatusRecord& status, GstClockTime running_time) {
  GstStructure* s = gst_structure_new_empty("sed-status");
  set_field(s, "stream-name", status.stream);
  set_field(s, "state", status.state);
  set_field(s, "running-time", running_time);
  set_field(s, "level", status.level);
  set_time(s, "lag", status.lag);
  set_time(s, "skipped", status.skipped);
  set_time(s, "settled", status.settled);
  set_field(s, "labels", status.top | std::views::keys | std::ranges::to<std::vector>());
  set_field(s, "scores", status.top | std::views::values | std::ranges::to<std::vector>());
  return own(s);
}

Owned<GstStructure> structure_of(const ClipRecord& clip) {
  GstStructure* s = gst_structure_new_empty("sed-clip");
  set_field(s, "stream-name", clip.stream);
  set_field(s, "location", clip.location);
  set_field(s, "ids", clip.ids);
  set_time(s, "stream-time", clip.onset);
  set_time(s, "duration", clip.offset - clip.onset);
  set_utc_time(s, clip.began);
  return own(s);
}

std::optional<Event> read_event(const GstStructure* s) {
  const bool is_offset = gst_structure_has_name(s, "sed-offset") != 0;
  if (!is_offset && gst_structure_has_name(s, "sed-onset") == 0) return std::nullopt;
  return Event{.id = value_in<guint64>(s, "id"),
               .class_index = static_cast<std::size_t>(value_in<int>(s, "class-index")),
               .score = value_in<float>(s, "score"),
               .onset = time_in(s, "stream-time"),
               .offset = is_offset ? std::optional(time_in(s, "end-stream-time")) : std::nullopt,
               .reason = is_offset ? reason_named(value_in<std::string>(s, "reason")) : Reason::ended,
               .label = value_in<std::string>(s, "label"),
               .level = field<float>(s, "level"),
               .count = field<int>(s, "count").value_or(1),
               .stream = value_in<std::string>(s, "stream-name"),
               .began = utc_time_in(s)};
}

std::optional<StatusRecord> read_status(const GstStructure* s) {
  if (gst_structure_has_name(s, "sed-status") == 0) return std::nullopt;
  return StatusRecord{
      .stream = value_in<std::string>(s, "stream-name"),
      .state = value_in<std::string>(s, "state"),
      .time = std::chrono::system_clock::now(),
      .level = value_in<double>(s, "level"),
      .lag = time_in(s, "lag"),
      .skipped = time_in(s, "skipped"),
      .top = {std::from_range, std::views::zip(value_in<std::vector<std::string>>(s, "labels"),
                                               value_in<std::vector<double>>(s, "scores"))},
      .settled = time_in(s, "settled")};
}

std::optional<ClipRecord> read_clip(const GstStructure* s) {
  if (gst_structure_has_name(s, "sed-clip") == 0) return std::nullopt;
  return ClipRecord{.stream = value_in<std::string>(s, "stream-name"),
                    .location = value_in<std::string>(s, "location"),
                    .ids = value_in<std::vector<guint64>>(s, "ids"),
                    .onset = time_in(s, "stream-time"),
                    .offset = time_in(s, "stream-time") + time_in(s, "duration"),
                    .began = utc_time_in(s)};
}

}  // namespace sed::gst
