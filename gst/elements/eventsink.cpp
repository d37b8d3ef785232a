/**
 * SECTION:element-eventsink
 *
 * Turns scores into events, and posts them on the bus as element messages. Every onset gets exactly one
 * offset.
 *
 * - `sed-onset`: `id`, `label`, `class-index`, `score`, `stream-name`, and the sound's start as `timestamp`,
 *   `stream-time`, `running-time` and, when live, `utc-time`.
 * - `sed-offset`: the same with the peak `score`, and `duration`, `end-stream-time`, `end-running-time`,
 *   `reason`, `level`, `count`.
 * - `sed-status`: `stream-name`, `state`, `running-time`, `level`, `lag`, `skipped`, `settled`, `labels`,
 *   `scores`.
 *
 * |[
 * gst-launch-1.0 -q filesrc location=dog.ogg ! decodebin ! audioconvert ! audioresample \
 *     ! melspec ! sedensemble ! medianfilter ! eventsink classes='<"Dog">' location=- format=jsonl
 * ]|
 */

#include <gst/base/gstbasesink.h>

#include <atomic>

#include "consumers/event_log.h"
#include "elements/elements.h"
#include "events/formats.h"
#include "glue/element.h"
#include "glue/timer.h"
#include "stream/advice.h"
#include "stream/announcer.h"
#include "stream/boundary.h"
#include "stream/queries.h"

namespace sed::gst {
namespace {

// The timeout may be changed at any time, so the timer never sleeps longer.
constexpr GstClockTime kLongestSleep = GST_SECOND;

/// A bin does not pass PLAYING on to a sink that is still waiting for its first data.
bool is_meant_to_play(GstElement* element) {
  GST_OBJECT_LOCK(element);
  const bool playing = GST_STATE_TARGET(element) == GST_STATE_PLAYING;
  const bool waiting = GST_STATE_PENDING(element) != GST_STATE_VOID_PENDING;
  GST_OBJECT_UNLOCK(element);
  const auto parent = own(playing || !waiting ? nullptr : gst_element_get_parent(element));
  return playing || (parent && is_meant_to_play(GST_ELEMENT_CAST(parent.get())));
}

class EventSink;
using Type = ElementType<EventSink, GstBaseSink, GstBaseSinkClass, gst_base_sink_get_type>;

class EventSink final : public Configurable<SinkSettings> {
 public:
  static constexpr ElementDetails kDetails{"SedEventSink", "Sound event sink", "Sink/Analyzer/Audio",
                                           "Posts each sound's onset and offset on the bus", kScoresType};

  explicit EventSink(GstElement* element) : element_(element), pad_(GST_BASE_SINK_PAD(element)) {
    advise_on_mismatch(pad_, "eventsink takes scores: put melspec ! sedensemble before it, or use sedbin.");
    // With sync, the analysis delay would become the whole pipeline's latency.
    gst_base_sink_set_sync(GST_BASE_SINK_CAST(element), FALSE);
    gst_base_sink_set_last_sample_enabled(GST_BASE_SINK_CAST(element), FALSE);
    gst_pad_set_chain_function(pad_, [](GstPad* pad, GstObject* sink, GstBuffer* buffer) {
      EventSink& self = Type::of(sink);
      return self.eager_ ? self.render_eagerly(own(buffer).get()) : self.base_chain_(pad, sink, buffer);
    });
  }

  static void init_class(GstBaseSinkClass* sink_class) {
    sink_class->render = [](GstBaseSink* sink, GstBuffer* buffer) { return Type::of(sink).render(buffer); };
    sink_class->unlock = [](GstBaseSink* sink) -> gboolean { return Type::of(sink).interrupt(true); };
    sink_class->unlock_stop = [](GstBaseSink* sink) -> gboolean { return Type::of(sink).interrupt(false); };
    sink_class->query = [](GstBaseSink* sink, GstQuery* query) -> gboolean {
      // As an unanswered query, it goes on to a tee's other branches.
      return !answer_consent(query, [&](const Classes& classes) {
        Type::of(sink).settings().rules(classes);
      }) && Type::parent_class()->query(sink, query) != 0;
    };
    sink_class->event = [](GstBaseSink* sink, GstEvent* event) -> gboolean {
      const bool would_preroll = Type::of(sink).eager_ && GST_EVENT_TYPE(event) == GST_EVENT_GAP;
      if (!would_preroll && Type::of(sink).handle(event)) return Type::parent_class()->event(sink, event);
      gst_event_unref(event);
      return would_preroll;
    };
    // The base class drops a buffer outside the segment. Ours hold scores for earlier times than their own.
    sink_class->get_times = [](GstBaseSink* sink, GstBuffer* buffer, GstClockTime* start, GstClockTime* end) {
      const GstSegment& segment = sink->segment;
      *start = std::clamp(buffer->pts, segment.start, std::max(segment.start + 1, segment.stop) - 1);
      if (!GST_BUFFER_PTS_IS_VALID(buffer)) *start = segment.start;
      *end = *start + 1;
    };
  }

  void set_property(std::size_t index, const GValue* value) override {
    std::unique_lock lock(settings_mutex_);
    SinkSettings changed = settings_;
    SinkSettings::properties()[index].set(changed, value);
    try {
      if (model_) changed.rules(*model_);
    } catch (const Error& error) {
      lock.unlock();
      return post_warning(element_, GST_LIBRARY_ERROR_SETTINGS,
                          std::string(error.what()) + " The old value stays.");
    }
    settings_ = std::move(changed);
    settings_changed_ = true;
  }

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) start();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) timer_.stop();
    const GstStateChangeReturn result = parent();
    // Not only from PLAYING on: a live source that never sends anything keeps the sink from getting there.
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE) timer_.start();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) stop();
    return result;
  }

  void add_consumers(Consumers consumers, bool eager) {
    if (eager_.exchange(eager) != eager)
      gst_base_sink_set_async_enabled(GST_BASE_SINK_CAST(element_), !eager);
    const std::scoped_lock lock(settings_mutex_);
    consumers_ = std::move(consumers);
  }

 private:
  void start() {
    const SinkSettings now = settings();
    failing_as(GST_LIBRARY_ERROR_SETTINGS, [&] { utc_offset({}, now.timezone); });
    Consumers all = consumers();
    if (!now.location.empty()) all.push_back(std::make_shared<EventLog>(element_, now));
    const std::scoped_lock lock(announcer_mutex_);
    announcer_.emplace(element_, pad_, now, all, next_id_);
    add_consumers(std::move(all), eager_);
  }

  Consumers consumers() const {
    const std::scoped_lock lock(settings_mutex_);
    return consumers_;
  }

  /// No lock of ours is held meanwhile.
  void for_each_worker(const auto& action) const {
    for (const auto& consumer : consumers()) {
      if (Worker* worker = consumer->worker()) std::invoke(action, *worker);
    }
  }

  bool interrupt(bool interrupted) const {
    for_each_worker([&](Worker& worker) { worker.set_interrupted(interrupted); });
    return true;
  }

  GstFlowReturn render(GstBuffer* buffer) {
    bool live = false;
    const bool taken = with_announcer([&](Announcer& announcer) {
      announcer.take(buffer);
      live = announcer.is_live();
    });
    if (!live) for_each_worker(&Worker::wait_for_room);
    return taken ? GST_FLOW_OK : GST_FLOW_ERROR;
  }

  /// Under the lock that the base class renders with, since unlock() counts on that.
  GstFlowReturn render_eagerly(GstBuffer* buffer) {
    GST_BASE_SINK_PREROLL_LOCK(element_);
    const GstFlowReturn flow =
        GST_BASE_SINK_CAST(element_)->flushing != 0 ? GST_FLOW_FLUSHING : render(buffer);
    GST_BASE_SINK_PREROLL_UNLOCK(element_);
    return flow;
  }

  /// Returns false if it failed, and then the error has been posted.
  bool with_announcer(const auto& action) {
    return guarded(element_, false, [&] {
      const std::scoped_lock lock(announcer_mutex_);
      if (!announcer_) return true;
      if (settings_changed_.exchange(false)) announcer_->apply(settings());
      action(*announcer_);
      announcer_->collect();
      return true;
    });
  }

  bool handle(GstEvent* event) {
    const GstEventType type = GST_EVENT_TYPE(event);
    const std::optional<Reason> reason = type == GST_EVENT_FLUSH_STOP ? Reason::flush : boundary_of(event);
    if (!reason) return true;
    at_end_ = type == GST_EVENT_EOS;
    bool fine = with_announcer([&](Announcer& announcer) {
      announcer.end_stream(*reason, at_end_ || reason == Reason::flush);
      if (type == GST_EVENT_CAPS) set_caps(announcer, event);
      if (type != GST_EVENT_SEGMENT) return;
      const GstSegment* segment = nullptr;
      gst_event_parse_segment(event, &segment);
      if (segment->format == GST_FORMAT_TIME) announcer.set_segment(*segment);
    });
    // All is written before the application hears of the end. What one worker finishes, the next may tell of.
    if (at_end_) {
      for_each_worker([&](Worker& worker) {
        worker.wait_until_idle();
        fine = with_announcer([](Announcer& /*announcer*/) {}) && fine;
      });
    }
    return fine;
  }

  void set_caps(Announcer& announcer, GstEvent* event) {
    const GstCaps* caps = caps_of(event);
    const ScoreFormat format = ScoreFormat::from_caps(caps);
    {
      const std::scoped_lock lock(settings_mutex_);
      failing_as(GST_LIBRARY_ERROR_SETTINGS, [&] { settings_.rules(format.layout.classes); });
      model_ = format.layout.classes;
    }
    announcer.set_format(format);
    announcer.apply(settings());
  }

  void stop() {
    with_announcer([](Announcer& announcer) { announcer.end_stream(Reason::stopped, true); });
    with_announcer([](Announcer& announcer) { announcer.finish(); });
    const Consumers last = consumers();  // their threads end after the locks have gone
    const std::scoped_lock lock(announcer_mutex_, settings_mutex_);
    announcer_.reset();
    consumers_.clear();
    model_.reset();
    at_end_ = false;
  }

  /// Returns when to check again.
  GstClockTime check_for_stall() {
    GstClockTime wait = kLongestSleep;
    // A stream that is busy, if only in a bus handler, must not hold up the others' checks.
    const std::unique_lock lock(announcer_mutex_, std::try_to_lock);
    if (!lock || at_end_) return wait;
    const bool playing = is_meant_to_play(element_);
    with_announcer([&](Announcer& announcer) { wait = std::min(wait, announcer.check_for_stall(playing)); });
    return wait;
  }

  GstElement* element_;
  GstPad* pad_;
  Timer timer_{[this] { return check_for_stall(); }};
  std::atomic<bool> at_end_ = false;

  std::atomic<bool> eager_ = false;
  GstPadChainFunction base_chain_ = GST_PAD_CHAINFUNC(pad_);

  // Both are guarded by settings_mutex_.
  std::optional<Classes> model_;
  Consumers consumers_;
  std::atomic<bool> settings_changed_ = false;

  // Guards the two below. It is held while posting, which keeps messages in order. Properties never take it,
  // so a bus handler may change them.
  std::recursive_mutex announcer_mutex_;
  std::optional<Announcer> announcer_;
  std::uint64_t next_id_ = 1;
};

}  // namespace

void add_consumers(GstElement* sink, Consumers consumers, bool eager) {
  Type::of(sink).add_consumers(std::move(consumers), eager);
}

const ElementKind kEventSink{"eventsink", Type::get, EventSink::describe_properties};

}  // namespace sed::gst
