#pragma once

#include <chrono>
#include <map>

#include "stream/messages.h"
#include "stream/sink_settings.h"

namespace sed::gst {

/// eventsink from one start to its stop: tracks the events in the scores, and tells the bus and the location.
/// The caller makes one call at a time.
class Announcer {
 public:
  /// `next_id` outlives it.
  Announcer(GstElement* element, GstPad* pad, const SinkSettings& settings, std::uint64_t& next_id);

  /// Settings whose labels have been checked.
  void apply(const SinkSettings& settings);
  void set_format(const ScoreFormat& format);
  void set_segment(const GstSegment& segment) { segment_ = segment; }
  void take(GstBuffer* buffer);
  void end_stream(Reason reason);

  /// To be called now and then. Returns how long it is until the stream could stall, if it could.
  GstClockTime check_for_stall(bool playing);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_live();
  void start_output();
  Moment moment_at(Samples position);
  void announce(const std::vector<Event>& events);
  void report_status(const std::string& state, GstClockTime running_time);
  void publish(Owned<GstStructure> structure);
  void throw_write_error();

  GstElement* element_;
  GstPad* pad_;
  std::uint64_t& next_id_;
  SinkSettings settings_;
  std::optional<EventWriter> writer_;
  std::exception_ptr write_error_;
  bool output_started_ = false;
  std::optional<bool> live_;

  ScoreFormat format_;
  std::optional<EventTracker> tracker_;
  GstSegment segment_{};
  // The latest buffer's time, and its place in the stream.
  GstClockTime time_ = 0;
  Samples position_ = 0, next_position_ = 0;
  std::map<std::uint64_t, Moment> starts_;  // of the open events, by id
  std::vector<float> latest_scores_;

  std::string state_;
  GstClockTime reported_at_ = 0;               // running time
  std::optional<Clock::time_point> heard_at_;  // unset while paused
};

}  // namespace sed::gst
