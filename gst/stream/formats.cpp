#include "stream/formats.h"

#include <array>
#include <numeric>
#include <ranges>

#include "glue/errors.h"

namespace sed::gst {
namespace {

constexpr GstClockTime kLongestTime = 600 * GST_SECOND;
constexpr std::size_t kMostLabels = 4096;

/// The fields of the scores' caps that give each class a time.
constexpr std::array<std::pair<const char*, std::vector<Samples> Classes::*>, 4> kTimeFields{
    {{"medians", &Classes::medians},
     {"holds", &Classes::holds},
     {"min-durations", &Classes::min_durations},
     {"leads", &Classes::leads}}};

template <typename T, typename Check>
T required(const GstCaps* caps, const char* name, Check is_valid) {
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  if (const std::optional<T> value = field<T>(structure, name); value && is_valid(*value)) return *value;
  throw ElementError(GST_CORE_ERROR_NEGOTIATION, std::string("The caps ") +
                                                     gst_structure_get_name(structure) +
                                                     " have no valid field \"" + name + "\".");
}

bool is_length(guint64 time) { return time >= kSampleTime && time <= kLongestTime; }

Owned<GstBuffer> allocate(std::size_t floats) {
  return own(gst_buffer_new_allocate(nullptr, floats * sizeof(float), nullptr));
}

void add_levels(GstBuffer* buffer, std::span<const float> levels) {
  if (levels.empty()) return;
  GBytes* bytes = g_bytes_new(levels.data(), levels.size_bytes());
  gst_structure_set(gst_custom_meta_get_structure(gst_buffer_add_custom_meta(buffer, kLevelsMeta)), "levels",
                    G_TYPE_BYTES, bytes, nullptr);
  g_bytes_unref(bytes);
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

bool MelFormat::covers(const FrontEnds& others) const {
  return std::ranges::all_of(others,
                             [&](const FrontEnd* other) { return std::ranges::contains(front_ends, other); });
}

void MelFormat::include(const MelFormat& other) {
  for (const FrontEnd* front_end : other.front_ends) {
    if (!covers({front_end})) front_ends.push_back(front_end);
  }
  block = std::gcd(block, other.block);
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
  add_levels(buffer.get(), features.levels);
  return buffer;
}

Features MelFormat::unpack(GstBuffer* buffer) const {
  constexpr const char* kMismatch = "A buffer of spectrogram frames does not match its caps and offsets.";
  if (buffer->offset > buffer->offset_end || buffer->offset_end > G_MAXINT64 / kSampleTime)
    throw ElementError(GST_STREAM_ERROR_FORMAT, kMismatch);
  Features features{static_cast<Samples>(buffer->offset), static_cast<Samples>(buffer->offset_end)};
  const MappedFloats mapped(buffer);
  std::span<const float> rest = mapped.values();
  for (const FrontEnd* front_end : front_ends) {
    const std::int64_t count = front_end->frames_in(features.begin, features.end) * front_end->bands;
    if (count > std::ssize(rest)) throw ElementError(GST_STREAM_ERROR_FORMAT, kMismatch);
    features.frames.emplace_back(rest.begin(), rest.begin() + count);
    rest = rest.subspan(count);
  }
  features.levels.assign_range(levels_of(buffer));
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
  const auto has = [&](const char* name) {
    return gst_structure_has_field(gst_caps_get_structure(caps, 0), name) != 0;
  };
  for (const auto& [name, values] : kTimeFields) {
    if (values != &Classes::medians && !has(name)) continue;
    for (const guint64 time : required<std::vector<guint64>>(caps, name, each_up_to(kLongestTime)))
      (classes.*values).push_back(to_sample_count(time));
  }
  classes.alerts =
      has("alerts")
          ? required<std::vector<bool>>(
                caps, "alerts", [&](const auto& alerts) { return alerts.size() == classes.labels.size(); })
          : std::vector<bool>(classes.labels.size());
  return format;
}

Owned<GstCaps> ScoreFormat::to_caps() const {
  GstStructure* structure = gst_structure_new_empty(kScoresType);
  set_field<guint64>(structure, "frame", to_time(layout.frame));
  set_field<guint64>(structure, "interval", to_time(interval));
  set_field(structure, "labels", layout.classes.labels);
  set_field(structure, "delays", layout.delays);
  for (const auto& [name, values] : kTimeFields) {
    const auto times =
        layout.classes.*values | std::views::transform(to_time) | std::ranges::to<std::vector<guint64>>();
    if (!times.empty()) set_field(structure, name, times);
  }
  if (!layout.classes.alerts.empty()) set_field(structure, "alerts", layout.classes.alerts);
  set_field(structure, "thresholds", layout.classes.thresholds);
  return own(gst_caps_new_full(structure, nullptr));
}

Owned<GstBuffer> ScoreFormat::pack(const Scores& rows, guint64 first_row, GstClockTime time,
                                   std::span<const float> levels) const {
  const auto count = static_cast<Samples>(rows.size() / layout.columns());
  auto buffer = own(gst_buffer_new_memdup(rows.data(), rows.size() * sizeof(float)));
  buffer->pts = time;
  buffer->duration = to_time(count * layout.frame);
  buffer->offset = first_row;
  buffer->offset_end = first_row + count;
  add_levels(buffer.get(), levels);
  if (first_row == 0) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
  return buffer;
}

void ScoreFormat::check(std::span<const float> values) const {
  if (values.size() % layout.columns() != 0)
    throw ElementError(GST_STREAM_ERROR_FORMAT, "A buffer of scores does not hold whole rows.");
}

std::span<const float> levels_of(GstBuffer* buffer) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(buffer, kLevelsMeta);
  const GValue* value =
      meta != nullptr ? gst_structure_get_value(gst_custom_meta_get_structure(meta), "levels") : nullptr;
  if (value == nullptr) return {};
  gsize size = 0;
  const void* data = g_bytes_get_data(static_cast<GBytes*>(g_value_get_boxed(value)), &size);
  return {static_cast<const float*>(data), size / sizeof(float)};
}

}  // namespace sed::gst
