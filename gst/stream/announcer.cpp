#include "stream/announcer.h"

#include "glue/element.h"
#include "sed/error.h"

namespace sed::gst {
namespace {

constexpr const char* kListening = "listening";
constexpr const char* kNoInput = "no-input";

/// The name that the user gave, which inside sedbin is the bin's.
std::string own_name(GstElement* element) {
  const auto parent = own(gst_element_get_parent(element));
  const bool in_sedbin = parent && std::string_view(G_OBJECT_TYPE_NAME(parent.get())) == "SedBin";
  return own(gst_object_get_name(in_sedbin ? parent.get() : GST_OBJECT_CAST(element))).get();
}

}  // namespace

Announcer::Announcer(GstElement* element, GstPad* pad, const SinkSettings& settings, std::uint64_t& next_id)
    : element_(element), pad_(pad), next_id_(next_id) {
  gst_segment_init(&segment_, GST_FORMAT_TIME);
  if (!settings.location.empty()) writer_.emplace(settings.location, settings.format);
  apply(settings);
}

void Announcer::apply(const SinkSettings& settings) {
  settings_ = settings;
  const std::string name = settings.stream_name.empty() ? own_name(element_) : settings.stream_name;
  settings_.stream_name = own(g_utf8_make_valid(name.c_str(), -1)).get();
  if (tracker_) announce(tracker_->set_rules(settings_.rules(format_.layout.classes)));
}

void Announcer::set_format(const ScoreFormat& format) {
  format_ = format;
  tracker_.emplace(format.layout, next_id_);
  latest_scores_.clear();
}

bool Announcer::is_live() {
  if (!live_) live_ = upstream_is_live(pad_);
  return live_.value_or(false);
}

void Announcer::start_output() {
  if (!writer_ || std::exchange(output_started_, true)) return;
  gint64 duration = 0;
  const auto is_recording = [&] {
    return !is_live() && gst_pad_peer_query_duration(pad_, GST_FORMAT_TIME, &duration) != 0 && duration >= 0;
  };
  writer_->start(settings_.append == Append::automatic ? !is_recording() : settings_.append == Append::yes);
}

void Announcer::take(GstBuffer* buffer) {
  if (!tracker_) throw Error("Scores arrived before their caps.");
  const MappedFloats mapped(buffer);
  const std::span<const float> rows = mapped.values();
  format_.check(rows);
  // After a stall the old stream's last moments come out when the new one begins. Its events are closed
  // already.
  const bool stale = state_ == kNoInput && next_position_ > 0 && GST_BUFFER_FLAG_IS_SET(buffer, kTailFlag);
  if (rows.empty() || stale) return;
  start_output();
  heard_at_ = Clock::now();
  time_ = GST_BUFFER_PTS_IS_VALID(buffer) ? buffer->pts : shifted(time_, next_position_ - position_);
  position_ = next_position_;
  next_position_ += static_cast<Samples>(rows.size() / format_.layout.columns()) * format_.layout.frame;
  latest_scores_.assign(rows.end() - std::ssize(format_.layout.delays), rows.end());
  report_status(kListening, Moment(time_, segment_).running_time);
  announce(tracker_->push(rows));
}

void Announcer::end_stream(Reason reason) {
  if (reason == Reason::eos) start_output();
  if (tracker_) announce(tracker_->drain(reason));
  next_position_ = position_ = 0;
  if (writer_ && reason != Reason::gap) writer_->flush();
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
  start_output();
  latest_scores_.clear();
  if (tracker_) announce(tracker_->close(Reason::stalled));
  report_status(kNoInput, running_time_now(element_).value_or(reported_at_));
  return GST_CLOCK_TIME_NONE;
}

Moment Announcer::moment_at(Samples position) {
  Moment moment(shifted(time_, position - position_), segment_);
  if (is_live()) {
    const GstClockTime now = running_time_now(element_).value_or(Moment(time_, segment_).running_time);
    moment.utc_time = g_get_real_time() * GST_USECOND + GST_CLOCK_DIFF(now, moment.running_time);
  }
  return moment;
}

void Announcer::announce(const std::vector<Event>& events) {
  next_id_ = tracker_->next_id();
  for (const Event& event : events) {
    if (!event.offset) starts_.emplace(event.id, moment_at(event.onset));
    EventMessage message{event, format_.layout.classes.labels[event.class_index], settings_.stream_name,
                         starts_.at(event.id)};
    if (event.offset) {
      message.end.emplace(std::max(message.start.timestamp, shifted(time_, *event.offset - position_)),
                          segment_);
      starts_.erase(event.id);
    }
    publish(message.structure());
  }
  throw_write_error();
}

void Announcer::report_status(const std::string& state, GstClockTime running_time) {
  const GstClockTime interval = settings_.status_interval;
  const bool due = interval > 0 && running_time / interval != reported_at_ / interval;
  if (state == state_ && !due) return;
  state_ = state;
  reported_at_ = running_time;
  Report report = Report::ask(pad_);
  if (state == kNoInput) report.level = Report().level;
  publish(StatusMessage{settings_.stream_name, state, running_time, report, format_.layout.classes.labels,
                        latest_scores_}
              .structure());
  if (state == kNoInput) throw_write_error();
}

/// A failed write is thrown later, so that the bus still gets every message of a batch.
void Announcer::publish(Owned<GstStructure> structure) {
  try {
    const auto event = writer_ ? read_event(structure.get()) : std::nullopt;
    if (event) writer_->write(*event);
    if (writer_ && !event && (is_live() || settings_.status_interval > 0))
      writer_->write(*read_status(structure.get()));
  } catch (const Error&) {
    write_error_ = std::current_exception();
    writer_.reset();
  }
  if (!settings_.post_messages) return;
  gst_element_post_message(element_, gst_message_new_element(GST_OBJECT_CAST(element_), structure.release()));
}

void Announcer::throw_write_error() {
  if (write_error_) std::rethrow_exception(std::exchange(write_error_, nullptr));
}

}  // namespace sed::gst
