#include "stream/sink_settings.h"

#include <array>

#include "sed/names.h"
#include "stream/stream.h"

namespace sed::gst {

template <>
GType enum_type<Format>() {
  static constexpr std::array<GEnumValue, 6> kValues{{
      {static_cast<int>(Format::text), "Lines for people", "text"},
      {static_cast<int>(Format::jsonl), "A JSON object on each line", "jsonl"},
      {static_cast<int>(Format::tsv), "DESED's table: filename, onset, offset, event_label", "tsv"},
      {static_cast<int>(Format::audacity), "An Audacity label track", "audacity"},
      {static_cast<int>(Format::vtt), "WebVTT captions", "vtt"},
  }};
  static const GType kType = g_enum_register_static("SedFormat", kValues.data());
  return kType;
}

template <>
GType enum_type<Append>() {
  static constexpr std::array<GEnumValue, 4> kValues{{
      {static_cast<int>(Append::no), "Replace the file", "false"},
      {static_cast<int>(Append::yes), "Add to the file", "true"},
      {static_cast<int>(Append::automatic), "Replace it for a recording of known length, else add to it",
       "auto"},
  }};
  static const GType kType = g_enum_register_static("SedAppend", kValues.data());
  return kType;
}

const std::vector<Property<SinkSettings>>& SinkSettings::properties() {
  using S = SinkSettings;
  static const std::vector<Property<S>> kProperties{
      {"threshold", &S::threshold, Mutable::playing,
       "A class sounds while its score is above this, from 0 to 1 (-1 = the model's, for each class)", -1, 1},
      {"thresholds", &S::thresholds, Mutable::playing,
       "Thresholds for single classes, as <\"LABEL=VALUE\", ...>"},
      {"classes", &S::classes, Mutable::playing, "The classes to report, as <\"LABEL\", ...> (empty = all)"},
      {"min-duration", &S::min_duration, Mutable::playing, "A shorter sound gives no event, in nanoseconds"},
      {"hold", &S::hold, Mutable::playing, "A shorter gap does not end an event, in nanoseconds"},
      {"stall-timeout", &S::stall_timeout, Mutable::playing,
       "Events close when a live source has sent nothing for this long, in nanoseconds (0 = never)"},
      {"status-interval", &S::status_interval, Mutable::playing,
       "How often to report the status, in nanoseconds (0 = only when the state changes)"},
      {"post-messages", &S::post_messages, Mutable::playing, "Whether to post messages on the bus"},
      {"stream-name", &S::stream_name, Mutable::playing,
       "The stream's name in messages and output (empty = the element's name)"},
      {"location", &S::location, Mutable::ready,
       "A file to write the events to (- = standard output, empty = none)"},
      {"format", &S::format, Mutable::ready, "The format of what is written to the location"},
      {"append", &S::append, Mutable::ready, "Whether to keep what the location holds"},
  };
  return kProperties;
}

EventTracker::Rules SinkSettings::rules(const Classes& model) const {
  std::vector<bool> wanted(model.labels.size(), classes.empty());
  for (const std::string& label : classes) wanted[index_of("label", label, model.labels)] = true;
  const auto own = per_class(thresholds, model.labels, 1);
  EventTracker::Rules rules{.min_duration = to_sample_count(min_duration), .hold = to_sample_count(hold)};
  for (std::size_t c = 0; c < own.size(); ++c) {
    const auto value = static_cast<float>(own[c].value_or(threshold >= 0 ? threshold : model.thresholds[c]));
    rules.thresholds.push_back(wanted[c] ? std::optional(value) : std::nullopt);
  }
  return rules;
}

}  // namespace sed::gst
