/**
 * SECTION:element-sedbin
 *
 * Detects sound events in any raw audio: melspec, sedensemble, medianfilter and eventsink behind a converter
 * and a resampler, with all their properties. The audio itself passes through untouched, and the source pad
 * may stay unlinked. The children are named `melspec`, `ensemble`, `filter` and `sink`.
 *
 * |[
 * gst-launch-1.0 -e pulsesrc ! sedbin location=-
 * gst-launch-1.0 -m playbin uri=file:///path/to/film.mkv audio-filter=sedbin
 * ]|
 */

#include <array>

#include "elements/elements.h"
#include "glue/element.h"
#include "glue/properties.h"
#include "sed/error.h"
#include "stream/stream.h"

namespace sed::gst {
namespace {

constexpr const char* kAnyAudio = "audio/x-raw";

struct Settings {
  guint64 read_ahead = 0;

  static const std::vector<Property<Settings>>& properties() {
    static const std::vector<Property<Settings>> kProperties{
        {"read-ahead", &Settings::read_ahead, Mutable::ready,
         "How far the analysis of a file may run ahead of the audio that is passed on, in nanoseconds"},
    };
    return kProperties;
  }
};

struct Stage {
  const ElementKind* kind;
  const char* name;
};
constexpr std::array<Stage, 4> kStages{
    {{&kMelSpec, "melspec"}, {&kSedEnsemble, "ensemble"}, {&kMedianFilter, "filter"}, {&kEventSink, "sink"}}};

class SedBin;
using Type = ElementType<SedBin, GstBin, GstBinClass>;

class SedBin final : public Configurable<Settings> {
 public:
  explicit SedBin(GstElement* element)
      : element_(element), sink_pad_(add_ghost_pad("sink")), source_pad_(add_ghost_pad("src")) {
    for (std::size_t i = 0; i < kStages.size(); ++i) {
      stages_[i] = GST_ELEMENT_CAST(g_object_new(kStages[i].kind->type(), "name", kStages[i].name, nullptr));
      gst_bin_add(GST_BIN_CAST(element), stages_[i]);
      if (i > 0) link(stages_[i - 1], stages_[i]);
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
        if (std::string_view(spec->name) == "front-end") {  // the model chooses it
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
    gst_element_class_set_static_metadata(element_class, "Sound event detector", "Filter/Analyzer/Sink/Audio",
                                          "Posts each sound's onset and offset, and passes the audio on",
                                          "The gst-sed authors");
    add_pad_template(element_class, "sink", GST_PAD_SINK, kAnyAudio);
    add_pad_template(element_class, "src", GST_PAD_SRC, kAnyAudio);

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
      throw Error(std::string("sedbin needs the element ") + missing_ + ", from GStreamer's base plugins.");
    }
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) set_up_read_ahead();
    return parent();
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
    if (Report::answer(query,
                       [&](Report& report) { report.passed_on = static_cast<SedBin*>(self)->passes_on(); })) {
      return GST_PAD_PROBE_HANDLED;
    }
    if ((info->type & GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM) == 0) return GST_PAD_PROBE_OK;
    if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
      GstCaps* wanted = nullptr;
      gst_query_parse_caps(query, &wanted);
      gst_query_set_caps_result(query, wanted != nullptr ? wanted : GST_CAPS_ANY);
      return GST_PAD_PROBE_HANDLED;
    }
    return GST_QUERY_IS_SERIALIZED(query) ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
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

  /// A queue before the source pad lets the analysis lead. Without read-ahead there is none, and no thread
  /// for it.
  void set_up_read_ahead() {
    const guint64 read_ahead = passes_on() ? settings().read_ahead : 0;
    if (queue_ != nullptr) {
      gst_element_set_state(queue_, GST_STATE_NULL);
      gst_bin_remove(GST_BIN_CAST(element_), std::exchange(queue_, nullptr));
      gst_ghost_pad_set_target(GST_GHOST_PAD_CAST(source_pad_), through_);
    }
    if (read_ahead == 0) return;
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
};

GType type() {
  static const GType kType = Type::define(GST_TYPE_BIN, "SedBin");
  return kType;
}

}  // namespace

const ElementKind kSedBin{"sedbin", type, nullptr};

}  // namespace sed::gst
