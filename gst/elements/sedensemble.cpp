/**
 * SECTION:element-sedensemble
 *
 * Scores each frame of a spectrogram for each of a model's classes, with a window that slides over the
 * stream. It scores on a thread of its own, so capture and playback need not wait for it. All instances in a
 * process that use one model share its weights, and are run in batches.
 *
 * The action signal `reload` takes up a model that has changed on disk, without losing audio.
 *
 * |[
 * gst-launch-1.0 -m filesrc location=dog.ogg ! decodebin ! audioconvert ! audioresample \
 *     ! melspec ! sedensemble ! medianfilter ! eventsink
 * ]|
 */

#include <algorithm>

#include "elements/elements.h"
#include "glue/filter.h"
#include "glue/log.h"
#include "glue/properties.h"
#include "sed/device.h"
#include "stream/boundary.h"
#include "stream/overload.h"
#include "stream/scorer.h"

#define GST_CAT_DEFAULT sed_ensemble_debug

namespace sed::gst {
namespace {

struct Settings {
  std::string model = "default";
  std::string device = "auto";
  int threads = 0;
  guint64 window = to_time(Schedule().window);
  guint64 hop = GST_CLOCK_TIME_NONE;
  guint64 lookahead = GST_CLOCK_TIME_NONE;
  guint64 rest = 0;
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
        {"rest", &Settings::rest, Mutable::ready,
         "How long hops may wait, to be scored together, while the audio is a steady background, in "
         "nanoseconds"},
        {"overload", &Settings::overload, Mutable::ready, "What to do when scoring is too slow"},
        {"max-lag", &Settings::max_lag, Mutable::ready,
         "How much audio may wait to be scored, in nanoseconds"},
    };
    return kProperties;
  }

  Schedule schedule() const {
    return {.window = to_sample_count(window),
            .hop = if_set(hop),
            .lookahead = if_set(lookahead),
            .rest = to_sample_count(rest),
            .lends_thread = true};
  }
  bool operator==(const Settings&) const = default;
};

class SedEnsemble;
using Type = ElementType<SedEnsemble>;

class SedEnsemble final : public Filter, public Configurable<Settings> {
 public:
  static constexpr ElementDetails kDetails{"SedEnsemble",
                                           "Sound event ensemble",
                                           "Filter/Analyzer/Audio",
                                           "Scores the frames from melspec for each class of sound",
                                           kMelType,
                                           kScoresType};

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
    add_reload_signal(element_class, [](GstElement* element) {
      return guarded<gboolean>(element, FALSE, [&] { return Type::of(element).reload(); });
    });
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
    if (transition == GST_STATE_CHANGE_NULL_TO_READY) load(false);
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
      const Settings now = settings();
      load(now == setup()->settings);
      admission_.configure(now.overload, now.max_lag);
    }
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) backlog_.close();
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) backlog_.open();
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result != GST_STATE_CHANGE_FAILURE) start_task();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      gst_pad_stop_task(source_pad_);
      backlog_.restart();
      scorer_.reset();
      active_.reset();
      input_ = {};
    }
    if (transition == GST_STATE_CHANGE_READY_TO_NULL) {
      const std::scoped_lock lock(load_mutex_);
      publish(nullptr);
    }
    return result;
  }

 private:
  /// A loaded model.
  struct Setup {
    Settings settings;
    std::shared_ptr<Engine> engine;
    MelFormat needs;
    ScoreFormat output;
  };

  /// With `may_keep`, a model that fails to load is a warning, and the old one stays. Returns whether it
  /// loaded.
  bool load(bool may_keep) {
    const std::scoped_lock lock(load_mutex_);
    const std::shared_ptr<const Setup> old = setup();
    if (may_keep && !old) return false;
    try {
      Setup fresh = open(settings(), old.get());
      if (old && fresh.engine == old->engine && fresh.settings == old->settings) return true;
      if (may_keep) {
        ask_consent(source_pad_, fresh.output);
        // Spectrograms that are on their way must still find a model.
        fresh.needs.include({old->needs.front_ends});
      }
      GST_INFO_OBJECT(element_, "loaded %s on %s", fresh.engine->model().folder.c_str(),
                      fresh.engine->device().c_str());
      if (!may_keep) latency_ = latency_of(fresh, fresh.needs.block);
      publish(std::make_shared<const Setup>(std::move(fresh)));
    } catch (const ElementError& error) {
      if (!may_keep) throw;
      post_warning(element_, error.code, std::string(error.what()) + " The old model stays.");
      return false;
    }
    return true;
  }

  Setup open(const Settings& now, const Setup* old) const {
    if (now.device != "auto") failing_as(GST_LIBRARY_ERROR_INIT, [&] { return choose_device(now.device); });
    const auto folder = failing_as(GST_RESOURCE_ERROR_NOT_FOUND, [&] { return find_model(now.model); });
    const auto engine =
        failing_as(GST_RESOURCE_ERROR_READ, [&] { return Engine::open(folder, now.device, now.threads); });
    if (now.device == "auto" && !engine->warning().empty() && old == nullptr)
      post_warning(element_, GST_LIBRARY_ERROR_INIT, engine->warning());
    const auto trial =
        failing_as(GST_LIBRARY_ERROR_SETTINGS, [&] { return Ensemble(engine, now.schedule()); });
    return {now, engine, {engine->model().front_ends, trial.block()}, {trial.layout(), trial.longest_wait()}};
  }

  static Samples latency_of(const Setup& setup, Samples block) {
    const ScoreLayout& layout = setup.output.layout;
    return std::max<Samples>(0, setup.output.interval - block) +
           std::ranges::max(layout.delays) * layout.frame;
  }

  bool reload() {
    if (!load(true)) return false;
    gst_pad_push_event(sink_pad_, gst_event_new_reconfigure());  // it may need other spectrograms
    return true;
  }

  void publish(std::shared_ptr<const Setup> loaded) {
    const std::scoped_lock lock(settings_mutex_);
    setup_.swap(loaded);
  }

  std::shared_ptr<const Setup> setup() const {
    const std::scoped_lock lock(settings_mutex_);
    return setup_;
  }

  bool inspect(GstQuery* query) const override {
    // As an unanswered query, it goes on to a tee's other branches.
    const auto now = setup();
    return !now || !answer_needs(query, now->needs);
  }

  void add_to(Report& report) const override {
    report.lag = backlog_.lag();
    report.skipped = admission_.skipped();
  }

  // The input's thread.

  GstFlowReturn chain(Owned<GstBuffer> buffer) override {
    if (!GST_BUFFER_DURATION_IS_VALID(buffer.get()) || !GST_BUFFER_PTS_IS_VALID(buffer.get()))
      return GST_FLOW_NOT_NEGOTIATED;
    admission_.admit(buffer.get());
    return backlog_.add(std::move(buffer));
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
    for (Owned<GstEvent>& dropped : backlog_.restart()) {
      const GstEventType type = GST_EVENT_TYPE(dropped.get());
      const bool survives =
          GST_EVENT_IS_STICKY(dropped.get()) && type != GST_EVENT_SEGMENT && type != GST_EVENT_EOS;
      if (survives) backlog_.add(std::move(dropped));
    }
    scorer_.reset();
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
      post_error(element_,
                 ElementError(GST_CORE_ERROR_PAD, "The scores go nowhere: end the pipeline with eventsink."));
    if (flow == GST_FLOW_NOT_NEGOTIATED) GST_ELEMENT_FLOW_ERROR(element_, flow);
    if (flow != GST_FLOW_OK) backlog_.set_flow(flow);
  }

  GstFlowReturn pass_on(Owned<GstEvent> event) {
    const GstFlowReturn flow = boundary_of(event.get()) ? drain() : GST_FLOW_OK;
    if (GST_EVENT_TYPE(event.get()) != GST_EVENT_CAPS) {
      forward(std::move(event));
      return flow;
    }
    input_ =
        failing_as(GST_CORE_ERROR_NEGOTIATION, [&] { return MelFormat::from_caps(caps_of(event.get())); });
    const std::shared_ptr<const Setup> newest = setup();
    const bool fits = input_.covers(newest->engine->model().front_ends);
    if (!fits && !(active_ && input_.covers(active_->engine->model().front_ends)))
      throw ElementError(GST_CORE_ERROR_NEGOTIATION, "The spectrograms are not those that the model needs.");
    return activate(fits ? newest : active_) ? flow : GST_FLOW_NOT_NEGOTIATED;
  }

  /// Between streams. Returns false if downstream refuses the model's scores.
  bool activate(std::shared_ptr<const Setup> chosen) {
    active_ = std::move(chosen);
    const Samples latency = latency_of(*active_, input_.block);
    if (latency_.exchange(latency) != latency)
      gst_element_post_message(element_, gst_message_new_latency(GST_OBJECT_CAST(element_)));
    GST_INFO_OBJECT(element_, "scoring %zu classes every %.3f s", active_->output.layout.columns(),
                    to_seconds(active_->output.interval));
    return forward(own(gst_event_new_caps(active_->output.to_caps().get()))) ||
           GST_PAD_IS_FLUSHING(source_pad_);
  }

  GstFlowReturn score(const std::vector<Backlog::Item>& items) {
    if (!active_) return GST_FLOW_NOT_NEGOTIATED;
    GstFlowReturn flow = GST_FLOW_OK;
    if (const auto newest = setup(); newest != active_ && input_.covers(newest->engine->model().front_ends)) {
      flow = end_stream(Reason::reset);
      if (!activate(newest)) return GST_FLOW_NOT_NEGOTIATED;
    }
    for (auto item = items.begin(); item != items.end() && flow == GST_FLOW_OK; ++item) {
      GstBuffer* buffer = std::get<Owned<GstBuffer>>(*item).get();
      if (scorer_ && !scorer_->is_next(buffer)) flow = end_stream(Reason::gap);
      if (!scorer_) scorer_.emplace(active_->engine, active_->settings.schedule(), input_, active_->output);
      scorer_->add(buffer);
      const bool together = admission_.skips();
      if (flow == GST_FLOW_OK && (!together || item + 1 == items.end()))
        flow = push(scorer_->score(together));
    }
    return flow;
  }

  GstFlowReturn end_stream(Reason reason) {
    GST_INFO_OBJECT(element_, "beginning a new stream: %s", std::string(to_string(reason)).c_str());
    const GstFlowReturn flow = drain();
    forward(make_boundary(reason));
    return flow;
  }

  GstFlowReturn drain() {
    std::optional<Scorer> last = std::exchange(scorer_, std::nullopt);
    return last ? push(last->drain()) : GST_FLOW_OK;
  }

  GstFlowReturn push(Owned<GstBuffer> buffer) {
    if (!buffer) return GST_FLOW_OK;
    GST_LOG_OBJECT(element_, "%" GST_PTR_FORMAT, buffer.get());
    return gst_pad_push(source_pad_, buffer.release());
  }

  std::recursive_mutex load_mutex_;     // one load at a time; a bus handler may begin another
  std::shared_ptr<const Setup> setup_;  // the newest; guarded by settings_mutex_

  // These three belong to the scoring thread while that runs.
  std::shared_ptr<const Setup> active_;
  MelFormat input_;
  std::optional<Scorer> scorer_;

  Backlog backlog_;
  Admission admission_{element_, sink_pad_, backlog_};
};

}  // namespace

const ElementKind kSedEnsemble{"sedensemble", Type::get, SedEnsemble::describe_properties};

}  // namespace sed::gst
