#include "stream/overload.h"

#include <array>

#include "glue/errors.h"
#include "glue/log.h"
#include "stream/queries.h"

#define GST_CAT_DEFAULT sed_ensemble_debug

namespace sed::gst {
namespace {

using Clock = std::chrono::steady_clock;

// While a player prerolls, nothing is scored, and its other branches may need seconds of audio.
constexpr GstClockTime kPrerollRoom = 60 * GST_SECOND;
// Audio that is further than this ahead of the clock can wait without being heard to.
constexpr GstClockTimeDiff kSafeLead = 500 * GST_MSECOND;
// A file fills the backlog at every buffer, and asking upstream each time would slow it.
constexpr auto kLookInterval = std::chrono::milliseconds(100);
constexpr auto kWarningInterval = std::chrono::seconds(10);

}  // namespace

template <>
GType enum_type<Overload>() {
  static constexpr std::array<GEnumValue, 4> kValues{{
      {static_cast<int>(Overload::automatic),
       "Skip if the source is live or sedbin passes the audio on, else wait", "auto"},
      {static_cast<int>(Overload::wait), "Hold up the source", "wait"},
      {static_cast<int>(Overload::skip), "Score several hops at once, and past max-lag skip audio", "skip"},
  }};
  static const GType kType = g_enum_register_static(unused_type_name("SedOverload").c_str(), kValues.data());
  return kType;
}

void Admission::configure(Overload overload, GstClockTime max_lag) {
  overload_ = overload;
  max_lag_ = max_lag;
  gst_segment_init(&segment_, GST_FORMAT_TIME);
  live_.reset();
  skipped_ = 0;
}

void Admission::start_segment(GstEvent* event) {
  gst_event_copy_segment(event, &segment_);
  live_.reset();
}

void Admission::look_upstream() {
  looked_at_ = Clock::now();
  live_ = upstream_is_live(sink_pad_);
  passed_on_ = Report::ask(sink_pad_).passed_on;
  skips_ = overload_ == Overload::skip ||
           (overload_ == Overload::automatic && (live_.value_or(false) || passed_on_));
}

void Admission::admit(GstBuffer* buffer) {
  if (!live_) look_upstream();
  if (!make_room(buffer)) skip();
}

bool Admission::make_room(GstBuffer* buffer) {
  if (backlog_.wait_for_room(max_lag_, Backlog::Deadline{})) return true;
  if (skips_ || Clock::now() - looked_at_ > kLookInterval) look_upstream();
  const bool live = live_.value_or(false);
  if (skips_ && (live || overload_ == Overload::skip)) return false;

  const std::optional<GstClockTime> now = running_time_now(element_);
  if (!now && passed_on_) return backlog_.wait_for_room(std::max(max_lag_, kPrerollRoom));
  if (!skips_) return backlog_.wait_for_room(max_lag_);
  // A file that is converted rather than played runs far ahead of the clock, and so loses nothing.
  const GstClockTime due =
      gst_segment_to_running_time(&segment_, GST_FORMAT_TIME, buffer->pts + buffer->duration);
  const GstClockTimeDiff lead = GST_CLOCK_TIME_IS_VALID(due) ? GST_CLOCK_DIFF(*now, due) : GST_SECOND;
  const auto deadline = Clock::now() + std::chrono::nanoseconds(lead - kSafeLead);
  return backlog_.wait_for_room(max_lag_, deadline) || !running_time_now(element_);
}

void Admission::skip() {
  skipped_ += backlog_.drop_audio();
  GST_INFO_OBJECT(element_, "overloaded; %" GST_TIME_FORMAT " skipped so far",
                  GST_TIME_ARGS(skipped_.load()));
  if (warned_at_ && Clock::now() - *warned_at_ < kWarningInterval) return;
  warned_at_ = Clock::now();
  post_warning(
      element_, GST_CORE_ERROR_CLOCK,
      "Scoring is too slow for the stream; " + std::to_string(skipped_ / GST_MSECOND) +
          " ms of audio have been skipped so far. Try fewer streams, a longer hop or a smaller model.");
}

}  // namespace sed::gst
