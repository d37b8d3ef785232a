#pragma once

#include <map>

#include "consumers/consumer.h"
#include "stream/pace.h"
#include "stream/sink_settings.h"

namespace sed::gst {

/// eventsink from one start to its stop: tracks the events in the scores, and tells the bus and the
/// consumers. The caller makes one call at a time.
class Announcer {
 public:
  /// `next_id` outlives it.
  Announcer(GstElement* element, GstPad* pad, const SinkSettings& settings, Consumers consumers,
            std::uint64_t& next_id);

  /// Settings whose labels have been checked.
  void apply(const SinkSettings& settings);
  /// Between streams. apply() must follow.
  void set_format(const ScoreFormat& format) { format_ = format; }
  void set_segment(const GstSegment& segment) { segment_ = segment; }
  void take(GstBuffer* buffer);
  /// With `last`, no more of the audio that has come will follow.
  void end_stream(Reason reason, bool last);
  /// Announces what the consumers' workers have done, and throws if one has failed.
  void collect();
  /// Gives the consumers their last chance.
  void finish();

  /// To be called now and then. Returns how long it is until the stream could stall, if it could.
  GstClockTime check_for_stall(bool playing);
  bool is_live() const;

 private:
  using Clock = std::chrono::steady_clock;

  /// From a stream's first scores to its end.
  struct Stream {
    EventTracker tracker;
    Pace pace;
    // The latest buffer's time, and its place in the stream.
    GstClockTime time = 0;
    Samples position = 0, end = 0;
    std::map<std::uint64_t, TimedEvent> open = {};  // by id
    std::vector<float> latest_scores = {};

    GstClockTime timestamp_of(Samples place) const { return shifted(time, place - position); }
  };

  TimedEvent place(const Event& event);
  Samples longest_delay() const;
  Samples settled() const;
  /// Adds the events and the stream's progress to `findings`, and tells everyone.
  void announce(const std::vector<Event>& events, Findings findings = {});
  void report_status(const std::string& state, GstClockTime running_time);
  void report_no_input();
  void post(Owned<GstStructure> structure) const;

  GstElement* element_;
  GstPad* pad_;
  Consumers consumers_;
  std::uint64_t& next_id_;
  SinkSettings settings_;

  ScoreFormat format_;
  EventTracker::Rules rules_;
  GstSegment segment_{};
  std::optional<Stream> stream_;
  std::optional<bool> was_live_;  // the latest stream

  std::string state_;
  GstClockTime reported_at_ = 0;               // running time
  std::optional<Clock::time_point> heard_at_;  // unset while paused
  bool awaiting_last_scores_ = false;          // of a stream that has stalled
};

}  // namespace sed::gst
