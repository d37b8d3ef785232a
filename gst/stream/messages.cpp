#include "stream/messages.h"

#include <algorithm>
#include <numeric>

namespace sed::gst {
namespace {

constexpr std::size_t kTopScores = 3;

double seconds_in(const GstStructure* structure, const char* name) {
  return static_cast<double>(field<guint64>(structure, name).value_or(0)) / GST_SECOND;
}

std::string text_in(const GstStructure* structure, const char* name) {
  return field<std::string>(structure, name).value_or("");
}

}  // namespace

Moment::Moment(GstClockTime timestamp, const GstSegment& segment)
    : timestamp(std::clamp(timestamp, segment.start, segment.stop)),
      stream_time(gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, this->timestamp)),
      running_time(gst_segment_to_running_time(&segment, GST_FORMAT_TIME, this->timestamp)) {
  if (!GST_CLOCK_TIME_IS_VALID(stream_time)) stream_time = this->timestamp;
  if (!GST_CLOCK_TIME_IS_VALID(running_time)) running_time = segment.base;
}

Owned<GstStructure> EventMessage::structure() const {
  auto result = own(gst_structure_new_empty(end ? "sed-offset" : "sed-onset"));
  GstStructure* s = result.get();
  set_field<guint64>(s, "id", event.id);
  set_field(s, "label", label);
  set_field(s, "class-index", static_cast<int>(event.class_index));
  set_field(s, "score", event.score);
  set_field(s, "stream-name", stream_name);
  set_field(s, "timestamp", start.timestamp);
  set_field(s, "stream-time", start.stream_time);
  set_field(s, "running-time", start.running_time);
  if (start.utc_time) set_field(s, "utc-time", *start.utc_time);
  if (end) {
    set_field(s, "duration", end->timestamp - start.timestamp);
    set_field(s, "end-stream-time", end->stream_time);
    set_field(s, "end-running-time", end->running_time);
    set_field(s, "reason", std::string(to_string(event.reason)));
  }
  return result;
}

Owned<GstStructure> StatusMessage::structure() const {
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t c) { return !is_score(scores[c]); });
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t c) { return scores[c]; });
  std::vector<std::string> top_labels;
  std::vector<float> top_scores;
  for (const std::size_t c : std::span(order).first(std::min(order.size(), kTopScores))) {
    top_labels.push_back(labels[c]);
    top_scores.push_back(scores[c]);
  }
  auto result = own(gst_structure_new_empty("sed-status"));
  GstStructure* s = result.get();
  set_field(s, "stream-name", stream_name);
  set_field(s, "state", state);
  set_field(s, "running-time", running_time);
  set_field(s, "level", report.level);
  set_field(s, "lag", report.lag);
  set_field(s, "skipped", report.skipped);
  set_field(s, "labels", top_labels);
  set_field(s, "scores", top_scores);
  return result;
}

std::optional<EventRecord> read_event(const GstStructure* structure) {
  const bool is_offset = gst_structure_has_name(structure, "sed-offset") != 0;
  if (!is_offset && gst_structure_has_name(structure, "sed-onset") == 0) return std::nullopt;
  EventRecord record{.stream = text_in(structure, "stream-name"),
                     .id = field<guint64>(structure, "id").value_or(0),
                     .label = text_in(structure, "label"),
                     .score = field<double>(structure, "score").value_or(0),
                     .onset = seconds_in(structure, "stream-time"),
                     .reason = text_in(structure, "reason")};
  if (is_offset) record.offset = seconds_in(structure, "end-stream-time");
  if (const auto start = field<guint64>(structure, "utc-time")) {
    record.time =
        UtcTime(std::chrono::nanoseconds(*start + field<guint64>(structure, "duration").value_or(0)));
  }
  return record;
}

std::optional<StatusRecord> read_status(const GstStructure* structure) {
  if (gst_structure_has_name(structure, "sed-status") == 0) return std::nullopt;
  StatusRecord record{.stream = text_in(structure, "stream-name"),
                      .state = text_in(structure, "state"),
                      .time = std::chrono::system_clock::now(),
                      .level = field<double>(structure, "level").value_or(0),
                      .lag = seconds_in(structure, "lag"),
                      .skipped = seconds_in(structure, "skipped")};
  const auto labels =
      field<std::vector<std::string>>(structure, "labels").value_or(std::vector<std::string>());
  const auto scores = field<std::vector<double>>(structure, "scores").value_or(std::vector<double>());
  for (std::size_t i = 0; i < std::min(labels.size(), scores.size()); ++i)
    record.top.emplace_back(labels[i], scores[i]);
  return record;
}

}  // namespace sed::gst
