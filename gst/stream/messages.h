#pragma once

// The structures of the bus messages sed-onset, sed-offset and sed-status.

#include "sed/event_writer.h"
#include "stream/stream.h"

namespace sed::gst {

/// One edge of a sound, on each of GStreamer's clocks.
struct Moment {
  GstClockTime timestamp = 0, stream_time = 0, running_time = 0;
  /// Nanoseconds since 1970, for live streams.
  std::optional<guint64> utc_time;

  Moment(GstClockTime timestamp, const GstSegment& segment);
};

struct EventMessage {
  const Event& event;
  const std::string& label;
  const std::string& stream_name;
  Moment start;
  std::optional<Moment> end;

  Owned<GstStructure> structure() const;
};

struct StatusMessage {
  const std::string& stream_name;
  std::string state;
  GstClockTime running_time;
  Report report;
  /// The latest score of each class.
  const std::vector<std::string>& labels;
  std::span<const float> scores;

  Owned<GstStructure> structure() const;
};

/// Nothing for a structure of another kind.
std::optional<EventRecord> read_event(const GstStructure* structure);
std::optional<StatusRecord> read_status(const GstStructure* structure);

}  // namespace sed::gst
