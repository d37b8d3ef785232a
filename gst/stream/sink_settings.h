#pragma once

#include "glue/properties.h"
#include "sed/event_tracker.h"
#include "sed/event_writer.h"

namespace sed::gst {

/// Its values are those of a boolean, and one more.
enum class Choice { no, yes, automatic };

/// The properties of eventsink.
struct SinkSettings {
  double threshold = -1;
  std::vector<std::string> thresholds;
  std::vector<std::string> classes;
  guint64 min_duration = GST_CLOCK_TIME_NONE;
  std::vector<std::string> min_durations;
  guint64 hold = GST_CLOCK_TIME_NONE;
  std::vector<std::string> holds;
  double min_level = kSilentLevel;
  std::vector<std::string> min_levels;
  Choice live = Choice::automatic;
  guint64 start_time = GST_CLOCK_TIME_NONE;
  std::string timezone;
  guint64 stall_timeout = 5 * GST_SECOND;
  guint64 status_interval = 0;
  bool post_messages = true;
  std::string stream_name;
  std::string location;
  Format format = Format::text;
  Choice append = Choice::automatic;

  static const std::vector<Property<SinkSettings>>& properties();

  /// Throws for a label that the model lacks, or a value out of its range.
  EventTracker::Rules rules(const Classes& model) const;
};

}  // namespace sed::gst
