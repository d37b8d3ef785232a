#include "stream/sink_settings.h"

#include <array>

#include "sed/names.h"
#include "stream/time.h"

namespace sed::gst {
namespace {

constexpr GstClockTime kLongestRule = GST_SECOND * 3600 * 24 * 7;

}  // namespace

template <>
GType enum_type<Format>() {
  static constexpr std::array<GEnumValue, 8> kValues{{
      {static_cast<int>(Format::text), "Lines for people", "text"},
      {static_cast<int>(Format::jsonl), "A JSON object on each line", "jsonl"},
      {static_cast<int>(Format::tsv), "DESED's table: filename, onset, offset, event_label", "tsv"},
      {static_cast<int>(Format::audacity), "An Audacity label track", "audacity"},
      {static_cast<int>(Format::vtt), "WebVTT captions", "vtt"},
      {static_cast<int>(Format::csv), "A table for spreadsheets", "csv"},
      {static_cast<int>(Format::raven), "Raven's selection table", "raven"},
  }};
  static const GType kType = g_enum_register_static(unused_type_name("SedFormat").c_str(), kValues.data());
  return kType;
}

template <>
GType enum_type<Choice>() {
  static constexpr std::array<GEnumValue, 4> kValues{{
      {static_cast<int>(Choice::no), "No", "false"},
      {static_cast<int>(Choice::yes), "Yes", "true"},
      {static_cast<int>(Choice::automatic), "As the stream suggests", "auto"},
  }};
  static const GType kType = g_enum_register_static(unused_type_name("SedChoice").c_str(), kValues.data());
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
      {"min-duration", &S::min_duration, Mutable::playing,
       "A shorter sound gives no event, in nanoseconds (-1 = the model's, for each class)"},
      {"min-durations", &S::min_durations, Mutable::playing,
       "The same for single classes, as <\"LABEL=NANOSECONDS\", ...>"},
      {"hold", &S::hold, Mutable::playing,
       "A shorter gap does not end an event, in nanoseconds (-1 = the model's, for each class)"},
      {"holds", &S::holds, Mutable::playing, "The same for single classes, as <\"LABEL=NANOSECONDS\", ...>"},
      {"min-level", &S::min_level, Mutable::playing, "A fainter sound gives no event, in dBFS", kSilentLevel,
       0},
      {"min-levels", &S::min_levels, Mutable::playing,
       "The same for single classes, as <\"LABEL=DBFS\", ...>"},
      {"live", &S::live, Mutable::playing,
       "Whether the stream sounds as it arrives, and so has a wall clock and can stall (auto = if its source "
       "is live, or HTTP without an end)"},
      {"start-time", &S::start_time, Mutable::playing,
       "When stream time 0 was, in nanoseconds since 1970 (-1 = unknown)"},
      {"timezone", &S::timezone, Mutable::ready,
       "The zone of local times in CSV and in clips' names, such as Europe/Berlin (empty = the system's)"},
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
      {"append", &S::append, Mutable::ready,
       "Whether to keep what the location holds (auto = unless the stream is a recording, and the file no "
       "log of a live one)"},
  };
  return kProperties;
}

EventTracker::Rules SinkSettings::rules(const Classes& model) const {
  std::vector<bool> wanted(model.labels.size(), classes.empty());
  for (const std::string& label : classes) wanted[index_of_label(label, model.labels)] = true;
  const auto own_thresholds = per_class(thresholds, model.labels, 1);
  const auto own_levels = per_class(min_levels, model.labels, 0, kSilentLevel);
  const auto own_holds = times_per_class(holds, hold, model.labels, kLongestRule);
  const auto own_durations = times_per_class(min_durations, min_duration, model.labels, kLongestRule);
  EventTracker::Rules rules = EventTracker::rules_of(model);
  for (std::size_t c = 0; EventTracker::Rule& rule : rules) {
    rule.threshold = own_thresholds[c].value_or(threshold >= 0 ? threshold : *rule.threshold);
    if (!wanted[c]) rule.threshold.reset();
    rule.hold = own_holds[c].value_or(rule.hold);
    rule.min_duration = own_durations[c].value_or(rule.min_duration);
    rule.min_level = static_cast<float>(own_levels[c].value_or(min_level));
    ++c;
  }
  return rules;
}

}  // namespace sed::gst
