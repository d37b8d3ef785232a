#include "stream/announcer.h"

#include <ranges>

#include "glue/errors.h"
#include "glue/log.h"
#include "stream/boundary.h"
#include "stream/queries.h"

#define GST_CAT_DEFAULT sed_eventsink_debug

namespace sed::gst {
namespace {

constexpr const char* kListening = "listening";
constexpr const char* kNoInput = "no-input";
constexpr std::size_t kTopScores = 3;
// For resampling, half a transform and computing.
constexpr GstClockTime kProcessingLatency = 100 * GST_MSECOND;

/// The name that the user gave, which inside sedbin is the bin's.
std::string own_name(GstElement* element) {
  const auto parent = own(gst_element_get_parent(element));
  const bool in_sedbin = parent && std::string_view(G_OBJECT_TYPE_NAME(parent.get())).starts_with("SedBin");
  return own(gst_object_get_name(in_sedbin ? parent.get() : GST_OBJECT_CAST(element))).get();
}

std::vector<std::pair<std::string, double>> top_scores(const Classes& classes,
                                                       std::span<const float> scores) {
  std::vector<std::pair<std::string, double>> top;
  for (const auto& [label, score] : std::views::zip(classes.labels, scores)) {
    if (is_score(score)) top.emplace_back(label, score);
  }
  std::ranges::stable_sort(top, std::greater(), [](const auto& entry) { return entry.second; });
  top.resize(std::min(top.size(), kTopScores));
  return top;
}

}  // namespace

Announcer::Announcer(GstElement* element, GstPad* pad, const SinkSettings& settings, Consumers consumers,
                     std::uint64_t& next_id)
    : element_(element), pad_(pad), consumers_(std::move(consumers)), next_id_(next_id) {
  gst_segment_init(&segment_, GST_FORMAT_TIME);
  apply(settings);
}

void Announcer::apply(const SinkSettings& settings) {
  settings_ = settings;
  const std::string name = settings.stream_name.empty() ? own_name(element_) : settings.stream_name;
  settings_.stream_name = own(g_utf8_make_valid(name.c_str(), -1)).get();
  if (format_.layout.columns() == 0) return;
  rules_ = settings_.rules(format_.layout.classes);
  announce(stream_ ? stream_->tracker.set_rules(rules_) : std::vector<Event>());
}

bool Announcer::is_live() const {
  if (settings_.live != Choice::automatic) return settings_.live == Choice::yes;
  return was_live_ ? *was_live_ : upstream_is_live(pad_).value_or(false);
}

void Announcer::take(GstBuffer* buffer) {
  if (rules_.empty()) throw ElementError(GST_CORE_ERROR_NEGOTIATION, "Scores arrived before their caps.");
  const MappedFloats mapped(buffer);
  const std::span<const float> rows = mapped.values();
  format_.check(rows);
  if (rows.empty()) return;
  const bool begins = !stream_;
  if (begins) {
    stream_.emplace(EventTracker(format_.layout, next_id_), Pace(element_, pad_), segment_.start);
    stream_->tracker.set_rules(rules_);
    was_live_ = stream_->pace.is_live();
    GST_INFO_OBJECT(element_, "a stream begins at %" GST_TIME_FORMAT "; live: %d", GST_TIME_ARGS(buffer->pts),
                    is_live());
  }
  Stream& stream = *stream_;
  heard_at_ = Clock::now();
  stream.time = GST_BUFFER_PTS_IS_VALID(buffer) ? buffer->pts : stream.timestamp_of(stream.end);
  stream.position = stream.end;
  stream.end += static_cast<Samples>(rows.size() / format_.layout.columns()) * format_.layout.frame;
  stream.latest_scores.assign_range(rows.last(format_.layout.columns()));
  GST_LOG_OBJECT(element_, "scores up to %" GST_TIME_FORMAT, GST_TIME_ARGS(stream.timestamp_of(stream.end)));
  // The rows that end a stream only catch up with the classes' delays, and stand for no audio.
  if (std::ranges::none_of(stream.latest_scores, [](float score) { return std::isnan(score); }) || begins)
    stream.pace.arrived(stream.timestamp_of(stream.end));

  if (begins) announce({}, {.begins = stream.time});
  report_status(kListening, Moment(stream.time, segment_).running_time);
  stream.tracker.hear(levels_of(buffer));
  announce(stream.tracker.push(rows));
}

void Announcer::end_stream(Reason reason, bool last) {
  if (stream_) {
    GST_INFO_OBJECT(element_, "the stream ends: %s", std::string(to_string(reason)).c_str());
    announce(stream_->tracker.close(reason), {.ends = reason, .last = last});
  } else if (last) {
    announce({}, {.ends = reason,
                  .last = true,
                  .recording = reason == Reason::eos && Pace(element_, pad_).is_recording()});
  }
  stream_.reset();
  awaiting_last_scores_ = false;
  if (reason == Reason::eos && last) state_.clear();
  if (reason == Reason::stalled) report_no_input();
}

GstClockTime Announcer::check_for_stall(bool playing) {
  if (!playing || settings_.stall_timeout == 0 || !is_live()) {
    heard_at_.reset();
    return GST_CLOCK_TIME_NONE;
  }
  if (!heard_at_) heard_at_ = Clock::now();
  const GstClockTime silence = std::chrono::nanoseconds(Clock::now() - *heard_at_).count();
  const GstClockTime allowed =
      std::min<guint64>(settings_.stall_timeout, G_MAXINT64) + to_time(format_.interval);
  if (silence < allowed) return allowed - silence;
  if (Report::ask(pad_).lag > 0) return GST_CLOCK_TIME_NONE;  // audio has come, and the engine is overloaded

  // The stream is ended from upstream, so that the audio on its way is scored. That is waited for once.
  const bool ask = state_ != kNoInput && !awaiting_last_scores_;
  if (ask && gst_pad_push_event(pad_, make_stall_notice().release()) != 0) {
    GST_INFO_OBJECT(element_, "the source has stalled");
    awaiting_last_scores_ = true;
    heard_at_ = Clock::now();
  } else {
    end_stream(Reason::stalled, false);
  }
  return GST_CLOCK_TIME_NONE;
}

TimedEvent Announcer::place(const Event& event) {
  const auto known = stream_->open.find(event.id);
  const bool is_new = known == stream_->open.end();
  TimedEvent timed =
      is_new ? TimedEvent{.start = {stream_->timestamp_of(event.onset), segment_}} : known->second;
  std::optional<UtcTime> began = timed.event.began;
  if (is_new) {
    if (is_live()) began = stream_->pace.utc_time(timed.start);
    if (GST_CLOCK_TIME_IS_VALID(settings_.start_time))
      began = UtcTime(std::chrono::nanoseconds(settings_.start_time + timed.start.stream_time));
    // Talk is not recorded unless someone asks for it.
    timed.recordable =
        !is_live() || !settings_.classes.empty() || format_.layout.classes.alerts[event.class_index];
  }
  timed.event = event;
  timed.event.stream = settings_.stream_name;
  timed.event.began = began;
  timed.event.onset = to_sample_count(timed.start.stream_time);
  if (!event.offset) return stream_->open.insert_or_assign(event.id, timed).first->second;

  timed.end.emplace(std::max(timed.start.timestamp, stream_->timestamp_of(*event.offset)), segment_);
  timed.event.offset = to_sample_count(timed.end->stream_time);
  timed.closed =
      shifted(timed.end->timestamp, std::min(rules_[event.class_index].hold, stream_->end - *event.offset));
  stream_->open.erase(event.id);
  return timed;
}

/// Of the reported classes, with their min-durations.
Samples Announcer::longest_delay() const {
  Samples longest = 0;
  for (const auto& [rule, delay] : std::views::zip(rules_, format_.layout.delays)) {
    if (rule.threshold) longest = std::max(longest, delay * format_.layout.frame + rule.min_duration);
  }
  return longest;
}

Samples Announcer::settled() const {
  if (!stream_) return 0;
  Samples time =
      to_sample_count(Moment(stream_->timestamp_of(stream_->tracker.decided()), segment_).stream_time);
  for (const auto& entry : stream_->open) time = std::min(time, entry.second.event.onset);
  return time;
}

void Announcer::announce(const std::vector<Event>& events, Findings findings) {
  for (const Event& event : events) findings.edges.push_back(place(event));
  if (stream_) next_id_ = stream_->tracker.next_id();
  if (stream_ && !consumers_.empty()) {
    const Stream& stream = *stream_;
    for (const Event& event : stream.tracker.open_events()) findings.open.push_back(place(event));
    // The last rows of a stream cover no audio of their own, and less than a frame of it has no row.
    const Samples end = stream.end - (std::ranges::max(format_.layout.delays) - 1) * format_.layout.frame;
    const Samples announced = findings.begins ? 0 : std::max<Samples>(0, stream.end - longest_delay());
    findings.announced = stream.timestamp_of(findings.ends ? end : announced);
    findings.decided = stream.timestamp_of(findings.ends ? end : stream.tracker.decided());
    findings.settled = settled();
    findings.live = is_live();
    findings.recording = !findings.live && stream.pace.is_recording();
  }
  if (!rules_.empty())
    findings.latency =
        to_time(format_.interval + format_.layout.frame + longest_delay()) + kProcessingLatency;
  for (const auto& consumer : consumers_) consumer->follow(findings);
  for (const TimedEvent& edge : findings.edges) post(structure_of(edge));
}

void Announcer::report_status(const std::string& state, GstClockTime running_time) {
  const GstClockTime interval = settings_.status_interval;
  const bool due = interval > 0 && running_time / interval != reported_at_ / interval;
  if (state == state_ && !due) return;
  state_ = state;
  reported_at_ = running_time;
  const Report report = Report::ask(pad_);
  StatusRecord status{.stream = settings_.stream_name,
                      .state = state,
                      .time = std::chrono::system_clock::now(),
                      .level = stream_ ? report.level : kSilentLevel,
                      .lag = to_sample_count(report.lag),
                      .skipped = to_sample_count(report.skipped),
                      .settled = settled()};
  if (stream_) status.top = top_scores(format_.layout.classes, stream_->latest_scores);
  if (is_live() || interval > 0) {
    for (const auto& consumer : consumers_) consumer->tell(status);
  }
  post(structure_of(status, running_time));
}

void Announcer::report_no_input() {
  report_status(kNoInput, running_time_now(element_).value_or(reported_at_));
}

void Announcer::collect() {
  for (const auto& consumer : consumers_) {
    for (const ClipRecord& clip : consumer->collect()) {
      for (const auto& other : consumers_) other->tell(clip);
      post(structure_of(clip));
    }
  }
}

void Announcer::finish() {
  // In turn, since one may tell the later ones of its last work.
  while (!consumers_.empty()) {
    const std::shared_ptr<Consumer> first = consumers_.front();
    first->finish();
    guarded(element_, false, [&] { return collect(), true; });
    consumers_.erase(consumers_.begin());
  }
}

void Announcer::post(Owned<GstStructure> structure) const {
  GST_DEBUG_OBJECT(element_, "%" GST_PTR_FORMAT, structure.get());
  if (!settings_.post_messages) return;
  gst_element_post_message(element_, gst_message_new_element(GST_OBJECT_CAST(element_), structure.release()));
}

}  // namespace sed::gst
