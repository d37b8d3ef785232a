/**
 * SECTION:element-medianfilter
 *
 * Smooths each class's scores with a median, which delays that class by half its length.
 *
 * |[
 * gst-launch-1.0 -m filesrc location=dog.ogg ! decodebin ! audioconvert ! audioresample \
 *     ! melspec ! sedensemble ! medianfilter lengths='<"Dog=200000000">' ! eventsink
 * ]|
 */

#include <algorithm>

#include "elements/elements.h"
#include "glue/filter.h"
#include "glue/properties.h"
#include "sed/median_filter.h"
#include "sed/names.h"

namespace sed::gst {
namespace {

struct Settings {
  guint64 length = GST_CLOCK_TIME_NONE;
  std::vector<std::string> lengths;

  static const std::vector<Property<Settings>>& properties() {
    static const std::vector<Property<Settings>> kProperties{
        {"length", &Settings::length, Mutable::ready,
         "The median's length for all classes, in nanoseconds, up to 60 s (-1 = the model's, for each "
         "class)"},
        {"lengths", &Settings::lengths, Mutable::ready,
         "Lengths for single classes, as <\"LABEL=NANOSECONDS\", ...>"},
    };
    return kProperties;
  }
};

class MedianFilterElement final : public Filter, public Configurable<Settings> {
 public:
  explicit MedianFilterElement(GstElement* element)
      : Filter(element, "medianfilter takes scores: put melspec ! sedensemble before it, or use sedbin.") {}

  static void init_class(GstElementClass* element_class) {
    gst_element_class_set_static_metadata(element_class, "Score median filter", "Filter/Analyzer/Audio",
                                          "Smooths the scores from sedensemble", "The gst-sed authors");
    add_pad_template(element_class, "sink", GST_PAD_SINK, kScoresType);
    add_pad_template(element_class, "src", GST_PAD_SRC, kScoresType);
  }

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state_.reset();
    return result;
  }

 private:
  /// Belongs to the streaming thread.
  struct State {
    MedianFilter filter;
    ScoreFormat output;
    // Where the next buffer begins.
    guint64 row = 0;
    GstClockTime time = 0;
  };

  GstFlowReturn chain(Owned<GstBuffer> buffer) override {
    if (!state_) return GST_FLOW_NOT_NEGOTIATED;
    const MappedFloats mapped(buffer.get());
    state_->output.check(mapped.values());
    if (GST_BUFFER_PTS_IS_VALID(buffer.get())) state_->time = buffer->pts;
    return push(state_->filter.push(mapped.values()), GST_BUFFER_FLAGS(buffer.get()) & kTailFlag);
  }

  bool sink_event(Owned<GstEvent> event) override {
    if (repeats_caps(event.get())) return true;
    const bool flushed = GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP;
    if ((flushed || boundary_of(event.get())) && state_) {
      const Scores rest = state_->filter.drain();
      if (!flushed) push(rest, kTailFlag);
      state_->row = 0;
    }
    return GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS ? negotiate(event.get()) : forward(std::move(event));
  }

  bool negotiate(GstEvent* event) {
    const GstCaps* caps = caps_of(event);
    state_.reset();
    ScoreFormat format = ScoreFormat::from_caps(caps);
    Classes& classes = format.layout.classes;
    const Settings now = settings();
    const auto lengths = per_class(now.lengths, classes.labels, 60.0 * GST_SECOND);
    for (std::size_t c = 0; c < lengths.size(); ++c) {
      const GstClockTime length = lengths[c] ? static_cast<GstClockTime>(*lengths[c]) : now.length;
      if (GST_CLOCK_TIME_IS_VALID(length)) classes.medians[c] = to_sample_count(length);
    }
    const MedianFilter filter(format.layout);
    latency_ = (std::ranges::max(filter.layout().delays) - std::ranges::max(format.layout.delays)) *
               format.layout.frame;
    state_.emplace(State{filter, {filter.layout(), format.interval}});
    return forward(own(gst_event_new_caps(state_->output.to_caps().get())));
  }

  GstFlowReturn push(const Scores& rows, guint flags) {
    if (rows.empty()) return GST_FLOW_OK;
    Owned<GstBuffer> buffer = state_->output.pack(rows, state_->row, state_->time);
    GST_BUFFER_FLAG_SET(buffer.get(), flags);
    state_->row = buffer->offset_end;
    state_->time += buffer->duration;
    return gst_pad_push(source_pad_, buffer.release());
  }

  std::optional<State> state_;
};

GType type() {
  static const GType kType = ElementType<MedianFilterElement, GstElement, GstElementClass>::define(
      GST_TYPE_ELEMENT, "SedMedianFilter");
  return kType;
}

}  // namespace

const ElementKind kMedianFilter{"medianfilter", type, MedianFilterElement::describe_properties};

}  // namespace sed::gst
