#pragma once

// What passes between the elements: caps, buffers, the end of a stream, and questions about what lies
// upstream.

#include <gst/gst.h>

#include <functional>

#include "glue/values.h"
#include "sed/event_tracker.h"

namespace sed::gst {

inline constexpr GstClockTimeDiff kSampleTime = GST_SECOND / kSampleRate;
constexpr GstClockTimeDiff to_time(Samples samples) { return samples * kSampleTime; }
constexpr Samples to_sample_count(GstClockTime time) { return static_cast<Samples>(time / kSampleTime); }
/// `time` moved by `samples`, but not to before 0.
constexpr GstClockTime shifted(GstClockTime time, Samples samples) {
  return std::max<GstClockTimeDiff>(0, static_cast<GstClockTimeDiff>(time) + to_time(samples));
}

inline constexpr const char* kMelType = "application/x-sed-mel";
inline constexpr const char* kScoresType = "application/x-sed-scores";

/// A buffer holds each front end's frames in turn. Its offsets are the samples that they cover, counted from
/// 0 in each stream.
struct MelFormat {
  FrontEnds front_ends;
  Samples block = 0;

  static MelFormat from_caps(const GstCaps* caps);
  Owned<GstCaps> to_caps() const;

  static Owned<GstBuffer> pack(const Features& features);
  Features unpack(GstBuffer* buffer) const;
};

/// A buffer holds whole rows. Its offsets count them from 0 in each stream, and its time is that of the first
/// row's frame before the classes' delays.
struct ScoreFormat {
  ScoreLayout layout;
  /// The longest time between two buffers of a stream that is running.
  Samples interval = 0;

  static ScoreFormat from_caps(const GstCaps* caps);
  Owned<GstCaps> to_caps() const;

  Owned<GstBuffer> pack(const Scores& rows, guint64 first_row, GstClockTime time) const;
  /// Throws unless the values are whole rows.
  void check(std::span<const float> values) const;
};

/// Marks the buffers that an element puts out only because its stream has ended.
inline constexpr guint kTailFlag = GST_BUFFER_FLAG_MARKER;

/// Ends the stream where no standard event does.
Owned<GstEvent> make_boundary(Reason reason);
/// Why the stream ends at this event, if it does.
std::optional<Reason> boundary_of(GstEvent* event);

/// Asks melspec to end its stream and start a new one.
Owned<GstEvent> make_restart_request();
bool is_restart_request(GstEvent* event);

/// The answer to a query that each of our elements upstream adds to.
struct Report {
  double level = -120;
  GstClockTime lag = 0, skipped = 0;
  /// The audio also goes on through sedbin's source pad.
  bool passed_on = false;

  static Report ask(GstPad* sink_pad);
  /// If `query` is this one, lets `add` change the answer.
  static bool answer(GstQuery* query, const std::function<void(Report&)>& add);
};

/// Nothing while upstream cannot tell yet.
std::optional<bool> upstream_is_live(GstPad* sink_pad);
/// The pipeline's running time, while the element is playing.
std::optional<GstClockTime> running_time_now(GstElement* element);

}  // namespace sed::gst
