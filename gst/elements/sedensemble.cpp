/**
 * SECTION:element-sedensemble
 *
 * Scores each frame of a spectrogram for each of a model's classes, with a window that slides over the
 * stream. It scores on a thread of its own, so capture and playback need not wait for it. All instances in a
 * process that use one model share its weights, and are run in batches.
 *
 * |[
 * gst-launch-1.0 -m filesrc location=dog.ogg ! decodebin ! audioconvert ! audioresample \
 *     ! melspec ! sedensemble ! medianfilter ! eventsink
 * ]|
 */

#include <algorithm>

#include "elements/elements.h"
#include "glue/filter.h"
#include "glue/properties.h"
#include "sed/device.h"
#include "sed/ensemble.h"
#include "sed/error.h"
#include "stream/overload.h"

namespace sed::gst {
namespace {

struct Settings {
  std::string model = "default";
  std::string device = "auto";
  int threads = 0;
  guint64 window = to_time(Schedule().window);
  guint64 hop = GST_CLOCK_TIME_NONE;
  guint64 lookahead = GST_CLOCK_TIME_NONE;
  Overload overload = Overload::automatic;
  guint64 max_lag = 2 * GST_SECOND;

  static const std::vector<Property<Settings>>& properties() {
    static const std::vector<Property<Settings>> kProperties{
        {"model", &Settings::model, Mutable::ready, "A model's name or folder"},
        {"device", &Settings::device, Mutable::ready, "Where to run it: auto, cpu, cuda or cuda:N"},
        {"threads", &Settings::threads, Mutable::ready,
         "CPU threads for all streams that share the model; the highest request counts (0 = one for each "
         "core)",
         0, 1024},
        {"window", &Settings::window, Mutable::ready,
         "How much audio the model sees at once, in nanoseconds, up to 60 s"},
        {"hop", &Settings::hop, Mutable::ready,
         "How often the window is scored, in nanoseconds, from 10 ms (-1 = the model's)"},
        {"lookahead", &Settings::lookahead, Mutable::ready,
         "How much later audio a score waits for, in nanoseconds; with the hop it must fit in the window "
         "(-1 = the model's, for each class)"},
        {"overload", &Settings::overload, Mutable::ready, "What to do when scoring is too slow"},
        {"max-lag", &Settings::max_lag, Mutable::ready,
         "How much audio may wait to be scored, in nanoseconds"},
    };
    return kProperties;
  }

  Schedule schedule() const {
    const auto if_set = [](guint64 time) {
      return GST_CLOCK_TIME_IS_VALID(time) ? std::optional(to_sample_count(time)) : std::nullopt;
    };
    return {to_sample_count(window), if_set(hop), if_set(lookahead)};
  }
};

class SedEnsemble final : public Filter, public Configurable<Settings> {
 public:
  explicit SedEnsemble(GstElement* element)
      : Filter(element, "sedensemble takes a spectrogram: put melspec before it, or use sedbin.") {}

  static std::vector<GParamSpec*> describe_properties() {
    constexpr auto kFlags = static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
    std::vector<GParamSpec*> specs = Configurable::describe_properties();
    specs.push_back(gst_param_spec_array("labels", "labels", "The model's classes, from the READY state on",
                                         g_param_spec_string("label", "label", "One label", "", kFlags),
                                         kFlags));
    specs.push_back(g_param_spec_boxed(
        "stats", "stats",
        "The device; this stream's lag and skipped audio, in nanoseconds; and the hops and "
        "batches of all streams that share the model",
        GST_TYPE_STRUCTURE, kFlags));
    return specs;
  }

  static void init_class(GstElementClass* element_class) {
    gst_element_class_set_static_metadata(element_class, "Sound event ensemble", "Filter/Analyzer/Audio",
                                          "Scores the frames from melspec for each class of sound",
                                          "The gst-sed authors");
    add_pad_template(element_class, "sink", GST_PAD_SINK, kMelType);
    add_pad_template(element_class, "src", GST_PAD_SRC, kScoresType);
  }

  void get_property(std::size_t index, GValue* value) const override {
    if (index < Settings::properties().size()) return Configurable::get_property(index, value);
    const std::shared_ptr<const Setup> now = setup();
    if (index == Settings::properties().size()) {
      if (now) store(now->output.layout.classes.labels, value);
      return;
    }
    const Engine::Stats stats = now ? now->engine->stats() : Engine::Stats();
    GstStructure* structure = gst_structure_new_empty("sed-stats");
    set_field(structure, "device", now ? now->engine->device() : "");
    set_field(structure, "lag", backlog_.lag());
    set_field(structure, "skipped", admission_.skipped());
    set_field<guint64>(structure, "hops", stats.hops);
    set_field<guint64>(structure, "batches", stats.batches);
    g_value_take_boxed(value, structure);
  }

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    if (transition == GST_STATE_CHANGE_NULL_TO_READY || transition == GST_STATE_CHANGE_READY_TO_PAUSED)
      load();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) backlog_.close();
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) backlog_.open();
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE) start_task();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      gst_pad_stop_task(source_pad_);
      backlog_.restart();
    }
    if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
      state_.reset();
      publish(nullptr);
    }
    return result;
  }

 private:
  /// What stays the same from one start to the next.
  struct Setup {
    std::shared_ptr<Engine> engine;
    MelFormat input;
    ScoreFormat output;
  };

  /// Belongs to the scoring thread while that runs.
  struct State {
    std::shared_ptr<const Setup> setup;
    Ensemble ensemble;
    guint64 rows = 0;
    // The latest input's time, and its place in the stream.
    GstClockTime time = 0;
    Samples position = 0;
  };

  void load() {
    const Settings now = settings();
    const DeviceChoice device = choose_device(now.device);
    if (!device.warning.empty()) post_warning(element_, device.warning);
    const std::shared_ptr<Engine> engine = Engine::open(now.model, device.name, now.threads);
    Ensemble ensemble(engine, now.schedule());
    const ScoreLayout& layout = ensemble.layout();
    const auto loaded = std::make_shared<const Setup>(
        Setup{engine, {engine->model().front_ends, ensemble.block()}, {layout, ensemble.longest_wait()}});
    latency_ = ensemble.longest_wait() - ensemble.block() + std::ranges::max(layout.delays) * layout.frame;
    state_.emplace(State{loaded, std::move(ensemble)});
    admission_.configure(now.overload, now.max_lag);
    publish(loaded);
  }

  void publish(std::shared_ptr<const Setup> loaded) {
    const std::scoped_lock lock(settings_mutex_);
    setup_.swap(loaded);
  }

  std::shared_ptr<const Setup> setup() const {
    const std::scoped_lock lock(settings_mutex_);
    return setup_;
  }

  Owned<GstCaps> sink_caps() const override {
    const auto now = setup();
    return now ? now->input.to_caps() : Filter::sink_caps();
  }

  void add_to(Report& report) const override {
    report.lag = backlog_.lag();
    report.skipped = admission_.skipped();
  }

  // The input's thread.

  GstFlowReturn chain(Owned<GstBuffer> buffer) override {
    if (!GST_BUFFER_DURATION_IS_VALID(buffer.get()) || !GST_BUFFER_PTS_IS_VALID(buffer.get()))
      return GST_FLOW_NOT_NEGOTIATED;
    return admission_.admit(buffer.get()) ? backlog_.add(std::move(buffer)) : GST_FLOW_OK;
  }

  bool sink_event(Owned<GstEvent> event) override {
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_FLUSH_START: {
        const bool sent = forward(std::move(event));
        backlog_.set_flow(GST_FLOW_FLUSHING);
        return sent;
      }
      case GST_EVENT_FLUSH_STOP:
        return stop_flushing(std::move(event));
      case GST_EVENT_CAPS:
        if (repeats_caps(event.get())) return true;
        event = own(gst_event_new_caps(setup()->output.to_caps().get()));
        break;
      case GST_EVENT_SEGMENT:
        admission_.start_segment(event.get());
        break;
      default:
        if (!GST_EVENT_IS_SERIALIZED(event.get())) return forward(std::move(event));
    }
    return backlog_.add(std::move(event)) != GST_FLOW_FLUSHING;
  }

  bool stop_flushing(Owned<GstEvent> event) {
    backlog_.set_flow(GST_FLOW_FLUSHING);
    gst_pad_pause_task(source_pad_);
    const bool sent = forward(std::move(event));
    for (const Owned<GstEvent>& dropped : backlog_.restart()) {
      const GstEventType type = GST_EVENT_TYPE(dropped.get());
      const bool survives =
          GST_EVENT_IS_STICKY(dropped.get()) && type != GST_EVENT_SEGMENT && type != GST_EVENT_EOS;
      if (survives) gst_pad_store_sticky_event(source_pad_, dropped.get());
    }
    state_->ensemble.reset();
    state_->rows = 0;
    start_task();
    return sent;
  }

  // The scoring thread.

  void start_task() {
    gst_pad_start_task(
        source_pad_, [](gpointer self) { static_cast<SedEnsemble*>(self)->work(); }, this, nullptr);
  }

  void work() {
    std::vector<Backlog::Item> items = backlog_.take();
    if (items.empty()) {
      gst_pad_pause_task(source_pad_);
      return;
    }
    const GstFlowReturn flow = guarded(element_, GST_FLOW_ERROR, [&] {
      auto* event = std::get_if<Owned<GstEvent>>(&items.front());
      return event != nullptr ? pass_on(std::move(*event)) : score(items);
    });
    // Upstream may have finished already, and then would not report this.
    if (flow == GST_FLOW_NOT_LINKED)
      post_error(element_, Error("The scores go nowhere: end the pipeline with eventsink."));
    if (flow == GST_FLOW_NOT_NEGOTIATED) GST_ELEMENT_FLOW_ERROR(element_, flow);
    if (flow != GST_FLOW_OK) backlog_.set_flow(flow);
  }

  GstFlowReturn pass_on(Owned<GstEvent> event) {
    GstFlowReturn flow = GST_FLOW_OK;
    if (boundary_of(event.get())) {
      flow = push(state_->ensemble.drain(), kTailFlag);
      state_->rows = 0;
    }
    const bool is_caps = GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS;
    const bool refused = !forward(std::move(event)) && is_caps && !GST_PAD_IS_FLUSHING(source_pad_);
    return refused ? GST_FLOW_NOT_NEGOTIATED : flow;
  }

  GstFlowReturn score(const std::vector<Backlog::Item>& items) {
    std::vector<Features> backlog;
    GstFlowReturn flow = GST_FLOW_OK;
    const bool together = admission_.skips();
    for (auto item = items.begin(); item != items.end() && flow == GST_FLOW_OK; ++item) {
      GstBuffer* buffer = std::get<Owned<GstBuffer>>(*item).get();
      backlog.push_back(state_->setup->input.unpack(buffer));
      if (together && item + 1 != items.end()) continue;
      state_->time = buffer->pts;
      state_->position = backlog.back().begin;
      const Scores rows =
          together ? state_->ensemble.catch_up(backlog) : state_->ensemble.push(backlog.back());
      flow = push(rows, backlog.size() == 1 && GST_BUFFER_FLAG_IS_SET(buffer, kTailFlag) ? kTailFlag : 0);
      backlog.clear();
    }
    return flow;
  }

  GstFlowReturn push(const Scores& rows, guint flags) {
    if (rows.empty()) return GST_FLOW_OK;
    const ScoreFormat& format = state_->setup->output;
    const Samples position = static_cast<Samples>(state_->rows) * format.layout.frame;
    Owned<GstBuffer> buffer =
        format.pack(rows, state_->rows, shifted(state_->time, position - state_->position));
    GST_BUFFER_FLAG_SET(buffer.get(), flags);
    state_->rows = buffer->offset_end;
    return gst_pad_push(source_pad_, buffer.release());
  }

  std::shared_ptr<const Setup> setup_;  // guarded by settings_mutex_
  std::optional<State> state_;
  Backlog backlog_;
  Admission admission_{element_, sink_pad_, backlog_};
};

GType type() {
  static const GType kType =
      ElementType<SedEnsemble, GstElement, GstElementClass>::define(GST_TYPE_ELEMENT, "SedEnsemble");
  return kType;
}

}  // namespace

const ElementKind kSedEnsemble{"sedensemble", type, SedEnsemble::describe_properties};

}  // namespace sed::gst
