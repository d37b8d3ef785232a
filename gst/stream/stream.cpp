#include "stream/stream.h"

#include <algorithm>

#include "sed/error.h"

namespace sed::gst {
namespace {

constexpr const char* kBoundary = "sed-boundary";
constexpr const char* kRestart = "sed-restart";
constexpr const char* kReport = "sed-report";
constexpr GstClockTime kLongestTime = 600 * GST_SECOND;
constexpr std::size_t kMostLabels = 4096;

template <typename T, typename Check>
T required(const GstCaps* caps, const char* name, Check is_valid) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  if (const std::optional<T> value = field<T>(structure, name); value && is_valid(*value)) return *value;
  throw Error(std::string("The caps ") + gst_structure_get_name(structure) + " have no valid field \"" +
              name + "\".");
}

bool is_length(guint64 time) { return time >= kSampleTime && time <= kLongestTime; }

Owned<GstBuffer> allocate(std::size_t floats) {
  return own(gst_buffer_new_allocate(nullptr, floats * sizeof(float), nullptr));
}

void write_report(const Report& report, GstStructure* structure) {
  set_field(structure, "level", report.level);
  set_field(structure, "lag", report.lag);
  set_field(structure, "skipped", report.skipped);
  set_field(structure, "passed-on", report.passed_on);
}

Report read_report(const GstStructure* structure) {
  return {field<double>(structure, "level").value_or(Report().level),
          field<guint64>(structure, "lag").value_or(0), field<guint64>(structure, "skipped").value_or(0),
          field<bool>(structure, "passed-on").value_or(false)};
}

}  // namespace

MelFormat MelFormat::from_caps(const GstCaps* caps) {
  MelFormat format{.block = to_sample_count(required<guint64>(caps, "block", is_length))};
  const auto is_short = [](const auto& names) { return !names.empty() && names.size() <= 8; };
  for (const std::string& name : required<std::vector<std::string>>(caps, "front-ends", is_short)) {
    format.front_ends.push_back(&FrontEnd::named(name));
  }
  return format;
}

Owned<GstCaps> MelFormat::to_caps() const {
  std::vector<std::string> names;
  for (const FrontEnd* front_end : front_ends) names.push_back(front_end->name);
  GstStructure* structure = gst_structure_new_empty(kMelType);
  set_field(structure, "front-ends", names);
  set_field<guint64>(structure, "block", to_time(block));
  return own(gst_caps_new_full(structure, nullptr));
}

Owned<GstBuffer> MelFormat::pack(const Features& features) {
  std::size_t size = 0;
  for (const std::vector<float>& frames : features.frames) size += frames.size();
  Owned<GstBuffer> buffer = allocate(size);
  for (gsize offset = 0; const std::vector<float>& frames : features.frames) {
    if (!frames.empty())
      offset += gst_buffer_fill(buffer.get(), offset, frames.data(), frames.size() * sizeof(float));
  }
  buffer->offset = features.begin;
  buffer->offset_end = features.end;
  buffer->duration = to_time(features.end - features.begin);
  return buffer;
}

Features MelFormat::unpack(GstBuffer* buffer) const {
  constexpr const char* kMismatch = "A buffer of spectrogram frames does not match its caps and offsets.";
  if (buffer->offset > buffer->offset_end || buffer->offset_end > G_MAXINT64 / kSampleTime)
    throw Error(kMismatch);
  Features features{static_cast<Samples>(buffer->offset), static_cast<Samples>(buffer->offset_end)};
  const MappedFloats mapped(buffer);
  std::span<const float> rest = mapped.values();
  for (const FrontEnd* front_end : front_ends) {
    const std::int64_t count = front_end->frames_in(features.begin, features.end) * front_end->bands;
    if (count > std::ssize(rest)) throw Error(kMismatch);
    features.frames.emplace_back(rest.begin(), rest.begin() + count);
    rest = rest.subspan(count);
  }
  return features;
}

ScoreFormat ScoreFormat::from_caps(const GstCaps* caps) {
  ScoreFormat format{.layout = {.frame = to_sample_count(required<guint64>(caps, "frame", is_length))},
                     .interval = to_sample_count(required<guint64>(caps, "interval", is_length))};
  Classes& classes = format.layout.classes;
  classes.labels = required<std::vector<std::string>>(
      caps, "labels", [](const auto& labels) { return !labels.empty() && labels.size() <= kMostLabels; });
  const auto each_up_to = [&](auto most) {
    return [&, most](const auto& values) {
      return values.size() == classes.labels.size() &&
             std::ranges::all_of(values, [&](auto x) { return std::clamp<decltype(x)>(x, 0, most) == x; });
    };
  };
  classes.thresholds = required<std::vector<float>>(caps, "thresholds", each_up_to(1.0F));
  format.layout.delays = required<std::vector<int>>(caps, "delays", each_up_to(100'000));
  for (const guint64 median : required<std::vector<guint64>>(caps, "medians", each_up_to(kLongestTime))) {
    classes.medians.push_back(to_sample_count(median));
  }
  return format;
}

Owned<GstCaps> ScoreFormat::to_caps() const {
  std::vector<guint64> medians;
  for (const Samples median : layout.classes.medians) medians.push_back(to_time(median));
  GstStructure* structure = gst_structure_new_empty(kScoresType);
  set_field<guint64>(structure, "frame", to_time(layout.frame));
  set_field<guint64>(structure, "interval", to_time(interval));
  set_field(structure, "labels", layout.classes.labels);
  set_field(structure, "delays", layout.delays);
  set_field(structure, "medians", medians);
  set_field(structure, "thresholds", layout.classes.thresholds);
  return own(gst_caps_new_full(structure, nullptr));
}

Owned<GstBuffer> ScoreFormat::pack(const Scores& rows, guint64 first_row, GstClockTime time) const {
  const auto count = static_cast<Samples>(rows.size() / layout.columns());
  auto buffer = own(gst_buffer_new_memdup(rows.data(), rows.size() * sizeof(float)));
  buffer->pts = time;
  buffer->duration = to_time(count * layout.frame);
  buffer->offset = first_row;
  buffer->offset_end = first_row + count;
  if (first_row == 0) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  return buffer;
}

void ScoreFormat::check(std::span<const float> values) const {
  if (values.size() % layout.columns() != 0) throw Error("A buffer of scores does not hold whole rows.");
}

Owned<GstEvent> make_boundary(Reason reason) {
  GstStructure* structure =
      gst_structure_new(kBoundary, "reason", G_TYPE_INT, static_cast<int>(reason), nullptr);
  return own(gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, structure));
}

std::optional<Reason> boundary_of(GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_EOS:
    case GST_EVENT_SEGMENT_DONE:
      return Reason::eos;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
      return Reason::reset;
    default:
      if (gst_event_has_name(event, kBoundary) == 0) return std::nullopt;
      const bool gap = field<int>(gst_event_get_structure(event), "reason") == static_cast<int>(Reason::gap);
      return gap ? Reason::gap : Reason::reset;
  }
}

Owned<GstEvent> make_restart_request() {
  return own(gst_event_new_custom(GST_EVENT_CUSTOM_UPSTREAM, gst_structure_new_empty(kRestart)));
}

bool is_restart_request(GstEvent* event) { return gst_event_has_name(event, kRestart) != 0; }

Report Report::ask(GstPad* sink_pad) {
  const auto query = own(gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(kReport)));
  gst_pad_peer_query(sink_pad, query.get());
  return read_report(gst_query_get_structure(query.get()));
}

bool Report::answer(GstQuery* query, const std::function<void(Report&)>& add) {
  const GstStructure* asked =
      GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : nullptr;
  if (asked == nullptr || gst_structure_has_name(asked, kReport) == 0) return false;
  Report report = read_report(asked);
  add(report);
  write_report(report, gst_query_writable_structure(query));
  return true;
}

std::optional<bool> upstream_is_live(GstPad* sink_pad) {
  const auto query = own(gst_query_new_latency());
  if (gst_pad_peer_query(sink_pad, query.get()) == 0) return std::nullopt;
  gboolean live = FALSE;
  gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
  return live != 0;
}

std::optional<GstClockTime> running_time_now(GstElement* element) {
  GST_OBJECT_LOCK(element);
  const bool playing =
      GST_STATE(element) == GST_STATE_PLAYING || GST_STATE_NEXT(element) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(element);
  const GstClockTime now = playing ? gst_element_get_current_running_time(element) : GST_CLOCK_TIME_NONE;
  return GST_CLOCK_TIME_IS_VALID(now) ? std::optional(now) : std::nullopt;
}

}  // namespace sed::gst
