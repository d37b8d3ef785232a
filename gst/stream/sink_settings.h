#pragma once

#include "glue/properties.h"
#include "sed/event_tracker.h"
#include "sed/event_writer.h"

namespace sed::gst {

/// Its values are those of a boolean, and one more.
enum class Append { no, yes, automatic };

/// The properties of eventsink.
struct SinkSettings {
  double threshold = -1;
  std::vector<std::string> thresholds;
  std::vector<std::string> classes;
  guint64 min_duration = 0;
  guint64 hold = 0;
  guint64 stall_timeout = 5 * GST_SECOND;
  guint64 status_interval = 0;
  bool post_messages = true;
  std::string stream_name;
  std::string location;
  Format format = Format::text;
  Append append = Append::automatic;

  static const std::vector<Property<SinkSettings>>& properties();

  /// Throws for a label that the model lacks, or a value that is not a threshold.
  EventTracker::Rules rules(const Classes& model) const;
};

}  // namespace sed::gst
