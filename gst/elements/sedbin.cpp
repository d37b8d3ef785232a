/**
 * SECTION:element-sedbin
 *
 * Detects sound events in any raw audio: melspec, sedensemble, medianfilter and eventsink behind a converter
 * and a resampler, with all their properties. The audio itself passes through untouched, and the source pad
 * may stay unlinked. The children are named `melspec`, `ensemble`, `filter` and `sink`.
 *
 * - With `attach-meta`, the audio waits for its analysis, and each buffer gets the custom meta `SedMeta`: the
 *   `ids`, `labels` and `scores` of the events that are open at it.
 * - With `clip-location`, the audio around events is saved. `sed-clip` gives each file's `location`, `ids`,
 *   `stream-name`, `stream-time`, `duration` and `utc-time`.
 * - The signals `spectrogram` and `scores` show what passes between the children, and `reload` is
 * sedensemble's.
 *
 * |[
 * gst-launch-1.0 -e pulsesrc ! sedbin location=-
 * gst-launch-1.0 -m playbin uri=file:///path/to/film.mkv audio-filter=sedbin
 * ]|
 */

#include <array>

#include "consumers/clip_cutter.h"
#include "consumers/tagger.h"
#include "elements/elements.h"
#include "glue/element.h"
#include "glue/log.h"
#include "glue/properties.h"
#include "stream/queries.h"

#define GST_CAT_DEFAULT sed_bin_debug

namespace sed::gst {
namespace {

constexpr const char* kAnyAudio = "audio/x-raw";
constexpr GstClockTime kLongestMargin = 60 * GST_SECOND;

struct Settings {
  guint64 read_ahead = 0;
  bool attach_meta = false;
  guint64 rest = 800 * GST_MSECOND;
  std::string clip_location;
  guint64 clip_before = 5 * GST_SECOND;
  guint64 clip_after = 5 * GST_SECOND;

  static const std::vector<Property<Settings>>& properties() {
    static const std::vector<Property<Settings>> kProperties{
        {"read-ahead", &Settings::read_ahead, Mutable::ready,
         "How far the analysis of a file may run ahead of the audio that is passed on, in nanoseconds"},
        {"attach-meta", &Settings::attach_meta, Mutable::ready,
         "Hold the audio until it is analysed, and give each buffer a SedMeta with the events that are open "
         "at it"},
        {"rest", &Settings::rest, Mutable::ready,
         "How long hops may wait, to be scored together, while the audio is a steady background, in "
         "nanoseconds. With attach-meta they never do"},
        {"clip-location", &Settings::clip_location, Mutable::ready,
         "A folder for each event's audio (empty = none). A live stream gives clips only of alerts and "
         "taught classes, unless classes are named"},
        {"clip-before", &Settings::clip_before, Mutable::ready,
         "How long before its event a clip begins, in nanoseconds, up to 60 s"},
        {"clip-after", &Settings::clip_after, Mutable::ready,
         "How long after its event a clip ends, in nanoseconds, up to 60 s"},
    };
    return kProperties;
  }
};

struct Stage {
  const ElementKind* kind;
  const char* name;
  const char* signal = nullptr;  // that shows its output
};
constexpr std::array<Stage, 4> kStages{{{&kMelSpec, "melspec", "spectrogram"},
                                        {&kSedEnsemble, "ensemble"},
                                        {&kMedianFilter, "filter", "scores"},
                                        {&kEventSink, "sink"}}};

class SedBin;
using Type = ElementType<SedBin, GstBin, GstBinClass, gst_bin_get_type>;

class SedBin final : public Configurable<Settings> {
 public:
  static constexpr ElementDetails kDetails{"SedBin",
                                           "Sound event detector",
                                           "Filter/Analyzer/Sink/Audio",
                                           "Posts each sound's onset and offset, and passes the audio on",
                                           kAnyAudio,
                                           kAnyAudio};

  explicit SedBin(GstElement* element)
      : element_(element), sink_pad_(add_ghost_pad("sink")), source_pad_(add_ghost_pad("src")) {
    for (std::size_t i = 0; i < kStages.size(); ++i) {
      stages_[i] = GST_ELEMENT_CAST(g_object_new(kStages[i].kind->type(), "name", kStages[i].name, nullptr));
      gst_bin_add(GST_BIN_CAST(element), stages_[i]);
      if (i > 0) link(stages_[i - 1], stages_[i]);
      if (kStages[i].signal != nullptr) signal_output(stages_[i], kStages[i].signal);
    }
    tee_ = add_stock("tee", "tee");
    GstElement* convert = add_stock("audioconvert", "convert");
    GstElement* resample = add_stock("audioresample", "resample");
    if (missing_ != nullptr) return;

    g_object_set(tee_, "allow-not-linked", TRUE, nullptr);
    gst_ghost_pad_set_target(GST_GHOST_PAD_CAST(sink_pad_),
                             own(gst_element_get_static_pad(tee_, "sink")).get());
    // The analysis comes first: the other branch may block in preroll.
    const auto tap = own(gst_element_request_pad_simple(tee_, "src_%u"));
    gst_pad_link_full(tap.get(), own(gst_element_get_static_pad(convert, "sink")).get(),
                      GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_add_probe(tap.get(),
                      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_BOTH | GST_PAD_PROBE_TYPE_PUSH),
                      on_query, this, nullptr);
    link(convert, resample);
    link(resample, stages_.front());
    through_ = own(gst_element_request_pad_simple(tee_, "src_%u")).get();
    gst_ghost_pad_set_target(GST_GHOST_PAD_CAST(source_pad_), through_);
  }

  static std::vector<GParamSpec*> describe_properties() {
    std::vector<GParamSpec*> specs = Configurable::describe_properties();
    for (std::size_t i = 0; i < kStages.size(); ++i) {
      for (GParamSpec* spec : kStages[i].kind->describe_properties()) {
        // The model chooses the first, and the second has another default here.
        if (const std::string_view name = spec->name; name == "front-end" || name == "rest") {
          g_param_spec_sink(spec);
          continue;
        }
        specs.push_back(spec);
        forwarded().emplace_back(i, spec->name);
      }
    }
    return specs;
  }

  static void init_class(GstBinClass* bin_class) {
    GstElementClass* element_class = GST_ELEMENT_CLASS(bin_class);
    for (const Stage& stage : kStages) {
      if (stage.signal == nullptr) continue;
      g_signal_new(stage.signal, G_TYPE_FROM_CLASS(bin_class), G_SIGNAL_RUN_LAST, 0, nullptr, nullptr,
                   nullptr, G_TYPE_NONE, 1, GST_TYPE_SAMPLE);
    }
    add_reload_signal(bin_class, [](GstElement* element) {
      gboolean reloaded = FALSE;
      g_signal_emit_by_name(Type::of(element).stages_[1], "reload", &reloaded);
      return reloaded;
    });

    // While the audio goes on to a real sink, that one knows the position and carries the seeks.
    element_class->query = [](GstElement* element, GstQuery* query) -> gboolean {
      if (GST_QUERY_TYPE(query) != GST_QUERY_POSITION)
        return GST_ELEMENT_CLASS(Type::parent_class())->query(element, query);
      return !Type::of(element).passes_on() &&
             gst_element_query(Type::of(element).stages_.back(), query) != 0;
    };
    element_class->send_event = [](GstElement* element, GstEvent* event) -> gboolean {
      if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return GST_ELEMENT_CLASS(Type::parent_class())->send_event(element, event);
      if (!Type::of(element).passes_on())
        return gst_element_send_event(Type::of(element).stages_.back(), event);
      gst_event_unref(event);
      return TRUE;
    };
  }

  void get_property(std::size_t index, GValue* value) const override {
    if (index < Settings::properties().size()) return Configurable::get_property(index, value);
    const auto& [stage, name] = forwarded()[index - Settings::properties().size()];
    g_object_get_property(G_OBJECT(stages_[stage]), name, value);
  }

  void set_property(std::size_t index, const GValue* value) override {
    if (index < Settings::properties().size()) return Configurable::set_property(index, value);
    const auto& [stage, name] = forwarded()[index - Settings::properties().size()];
    g_object_set_property(G_OBJECT(stages_[stage]), name, value);
  }

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    if (transition == GST_STATE_CHANGE_NULL_TO_READY && missing_ != nullptr) {
      throw ElementError(GST_CORE_ERROR_MISSING_PLUGIN, std::string("sedbin needs the element ") + missing_ +
                                                            ", from GStreamer's base plugins.");
    }
    if (transition == GST_STATE_CHANGE_NULL_TO_READY || transition == GST_STATE_CHANGE_READY_TO_PAUSED)
      allow_rest();
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) start();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY && tagger_) tagger_->set_flushing(true);
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY || transition == GST_STATE_CHANGE_READY_TO_NULL)
      stop();
    return result;
  }

 private:
  /// For each property after our own, the stage that has it and its name.
  static std::vector<std::pair<std::size_t, const char*>>& forwarded() {
    static std::vector<std::pair<std::size_t, const char*>> table;
    return table;
  }

  static void link(GstElement* from, GstElement* to) {
    gst_element_link_pads_full(from, "src", to, "sink", GST_PAD_LINK_CHECK_NOTHING);
  }

  /// Answers for the analysis branch, which takes anything and must not steer what upstream sends.
  static GstPadProbeReturn on_query(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer self) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
    const SedBin& bin = *static_cast<SedBin*>(self);
    if (Report::answer(query, [&](Report& report) { report.passed_on = bin.passes_on() && !bin.tagging_; })) {
      return GST_PAD_PROBE_HANDLED;
    }
    if ((info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM) == 0) return GST_PAD_PROBE_OK;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
      GstCaps* wanted = nullptr;
      gst_query_parse_caps(query, &wanted);
      gst_query_set_caps_result(
          query, wanted != nullptr ? wanted : own(gst_pad_get_pad_template_caps(bin.sink_pad_)).get());
      return GST_PAD_PROBE_HANDLED;
    }
    return GST_QUERY_IS_SERIALIZED(query) ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
  }

  static GstPadProbeReturn on_input(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer self) {
    SedBin& bin = *static_cast<SedBin*>(self);
    const auto show = [&](auto* item) {
      for (const auto& listener : bin.listeners_) listener->hear(item);
    };
    return guarded(bin.element_, GST_PAD_PROBE_OK, [&] {
      if (GST_IS_BUFFER(info->data)) show(GST_PAD_PROBE_INFO_BUFFER(info));
      // Other events may come on any thread.
      if (GST_IS_EVENT(info->data) && GST_EVENT_IS_SERIALIZED(info->data))
        show(GST_PAD_PROBE_INFO_EVENT(info));
      for (guint i = 0;
           GST_IS_BUFFER_LIST(info->data) && i < gst_buffer_list_length(GST_PAD_PROBE_INFO_BUFFER_LIST(info));
           ++i)
        show(gst_buffer_list_get(GST_PAD_PROBE_INFO_BUFFER_LIST(info), i));
      return GST_PAD_PROBE_OK;
    });
  }

  static void signal_output(GstElement* stage, const char* signal) {
    const auto emit = [](GstPad* pad, GstPadProbeInfo* info, gpointer name) {
      GstObject* bin = GST_OBJECT_PARENT(GST_PAD_PARENT(pad));
      const guint id = g_signal_lookup(static_cast<const char*>(name), G_OBJECT_TYPE(bin));
      if (g_signal_has_handler_pending(bin, id, 0, FALSE) == 0) return GST_PAD_PROBE_OK;
      const auto event = own(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
      const GstSegment* segment = nullptr;
      if (event) gst_event_parse_segment(event.get(), &segment);
      const auto caps = own(gst_pad_get_current_caps(pad));
      g_signal_emit(bin, id, 0,
                    own(gst_sample_new(GST_PAD_PROBE_INFO_BUFFER(info), caps.get(), segment, nullptr)).get());
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(own(gst_element_get_static_pad(stage, "src")).get(), GST_PAD_PROBE_TYPE_BUFFER, emit,
                      const_cast<char*>(signal), nullptr);
  }

  GstPad* add_ghost_pad(const char* name) {
    GstPad* pad =
        gst_ghost_pad_new_no_target_from_template(name, gst_element_get_pad_template(element_, name));
    gst_element_add_pad(element_, pad);
    return pad;
  }

  GstElement* add_stock(const char* factory, const char* name) {
    GstElement* child = gst_element_factory_make(factory, name);
    if (child == nullptr) missing_ = factory;
    if (child != nullptr) gst_bin_add(GST_BIN_CAST(element_), child);
    return child;
  }

  bool passes_on() const { return gst_pad_is_linked(source_pad_) != 0; }

  void allow_rest() {
    guint64 status_interval = 0;
    g_object_get(stages_.back(), "status-interval", &status_interval, nullptr);
    guint64 rest = settings().attach_meta ? 0 : settings().rest;
    // Hops wait only if they are no longer than this, so a pass is at most twice as long.
    if (status_interval > 0) rest = std::min(rest, status_interval / 2);
    gst::set_property(stages_[1], "rest", rest);
  }

  void start() {
    stop();
    const Settings now = settings();
    if (std::max(now.clip_before, now.clip_after) > kLongestMargin)
      throw ElementError(GST_LIBRARY_ERROR_SETTINGS, "A clip may begin and end 60 s from its event at most.");
    if (!now.clip_location.empty()) {
      Value zone(G_TYPE_STRING);
      g_object_get_property(G_OBJECT(stages_.back()), "timezone", zone.get());
      const ClipCutter::Settings clips{now.clip_location, now.clip_before, now.clip_after,
                                       *load<std::string>(zone.get())};
      listeners_.push_back(failing_as(GST_RESOURCE_ERROR_OPEN_WRITE,
                                      [&] { return std::make_shared<ClipCutter>(element_, clips); }));
    }
    tagging_ = now.attach_meta && passes_on();
    if (tagging_ || (now.read_ahead > 0 && passes_on())) add_queue(now.read_ahead);
    if (tagging_) listeners_.push_back(tagger_ = std::make_shared<Tagger>(element_, queue_, now.read_ahead));
    if (!listeners_.empty()) {
      input_probe_ =
          gst_pad_add_probe(sink_pad_, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, on_input, this, nullptr);
    }
    GST_INFO_OBJECT(element_, "passing the audio on: %d, with meta: %d; clips: \"%s\"", passes_on(),
                    tagging_.load(), now.clip_location.c_str());
    // The sink after us cannot preroll until its first buffer has been analysed.
    add_consumers(stages_.back(), {std::from_range, listeners_}, tagging_);
  }

  void stop() {
    if (queue_ != nullptr) {
      gst_element_set_state(queue_, GST_STATE_NULL);
      gst_bin_remove(GST_BIN_CAST(element_), std::exchange(queue_, nullptr));
      gst_ghost_pad_set_target(GST_GHOST_PAD_CAST(source_pad_), through_);
    }
    if (input_probe_ != 0) gst_pad_remove_probe(sink_pad_, std::exchange(input_probe_, 0));
    listeners_.clear();
    tagger_.reset();
  }

  /// A queue before the source pad lets the analysis lead. Without need there is none, and no thread for it.
  void add_queue(guint64 read_ahead) {
    queue_ = add_stock("queue", "read-ahead");
    g_object_set(queue_, "max-size-time", read_ahead, "max-size-buffers", 0U, "max-size-bytes", 0U, "silent",
                 TRUE, nullptr);
    gst_ghost_pad_set_target(GST_GHOST_PAD_CAST(source_pad_),
                             own(gst_element_get_static_pad(queue_, "src")).get());
    gst_pad_link(through_, own(gst_element_get_static_pad(queue_, "sink")).get());
  }

  // The bin owns all of these.
  GstElement* element_;
  GstPad* sink_pad_;
  GstPad* source_pad_;
  std::array<GstElement*, kStages.size()> stages_{};
  GstElement* tee_ = nullptr;
  GstPad* through_ = nullptr;
  GstElement* queue_ = nullptr;
  const char* missing_ = nullptr;

  // These change only while nothing streams.
  std::vector<std::shared_ptr<AudioConsumer>> listeners_;
  gulong input_probe_ = 0;
  std::shared_ptr<Tagger> tagger_;
  std::atomic<bool> tagging_ = false;
};

}  // namespace

const ElementKind kSedBin{"sedbin", Type::get, nullptr};

}  // namespace sed::gst
