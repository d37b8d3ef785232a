#pragma once

// The structures of the bus messages sed-onset, sed-offset, sed-status and sed-clip.

#include "sed/event_writer.h"
#include "stream/formats.h"

namespace sed::gst {

/// One edge of a sound, on each of GStreamer's clocks.
struct Moment {
  GstClockTime timestamp = 0, stream_time = 0, running_time = 0;

  Moment(GstClockTime timestamp, const GstSegment& segment);
};

/// An event whose times are stream times, with its place on GStreamer's other clocks.
struct TimedEvent {
  Event event;
  Moment start;
  std::optional<Moment> end;
  /// The timestamp at which its hold ran out.
  GstClockTime closed = GST_CLOCK_TIME_NONE;
  /// Its audio may be kept.
  bool recordable = false;
};

Owned<GstStructure> structure_of(const TimedEvent& timed);
Owned<GstStructure> structure_of(const StatusRecord& status, GstClockTime running_time);
Owned<GstStructure> structure_of(const ClipRecord& clip);

// For programs that read the bus. Each gives nothing for a structure of another kind.
std::optional<Event> read_event(const GstStructure* structure);
std::optional<StatusRecord> read_status(const GstStructure* structure);
std::optional<ClipRecord> read_clip(const GstStructure* structure);

}  // namespace sed::gst
