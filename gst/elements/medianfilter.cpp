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
#include "glue/log.h"
#include "glue/properties.h"
#include "sed/median_filter.h"
#include "stream/boundary.h"

#define GST_CAT_DEFAULT sed_medianfilter_debug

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

  std::vector<Samples> medians(const Classes& model) const {
    std::vector<Samples> result = model.medians;
    for (std::size_t c = 0;
         const auto own : times_per_class(lengths, length, model.labels, 60 * GST_SECOND)) {
      if (own) result[c] = *own;
      ++c;
    }
    return result;
  }
};

class MedianFilterElement final : public Filter, public Configurable<Settings> {
 public:
  static constexpr ElementDetails kDetails{"SedMedianFilter",
                                           "Score median filter",
                                           "Filter/Analyzer/Audio",
                                           "Smooths the scores from sedensemble",
                                           kScoresType,
                                           kScoresType};

  explicit MedianFilterElement(GstElement* element)
      : Filter(element, "medianfilter takes scores: put melspec ! sedensemble before it, or use sedbin.") {}

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      setup_.reset();
      state_.reset();
    }
    return result;
  }

 private:
  /// What the caps and the settings have fixed.
  struct Setup {
    MedianFilter fresh;
    ScoreFormat output;
  };
  /// Of one stream.
  struct State {
    MedianFilter filter;
    // Where the next buffer begins.
    guint64 row = 0;
    GstClockTime time = 0;
  };

  GstFlowReturn chain(Owned<GstBuffer> buffer) override {
    if (!setup_) return GST_FLOW_NOT_NEGOTIATED;
    if (!state_) state_.emplace(setup_->fresh);
    const MappedFloats mapped(buffer.get());
    setup_->output.check(mapped.values());
    if (GST_BUFFER_PTS_IS_VALID(buffer.get())) state_->time = buffer->pts;
    return push(state_->filter.push(mapped.values()), levels_of(buffer.get()));
  }

  bool sink_event(Owned<GstEvent> event) override {
    if (repeats_caps(event.get())) return true;
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_FLUSH_STOP) state_.reset();
    if (boundary_of(event.get()) && state_) {
      GST_DEBUG_OBJECT(element_, "draining at %" GST_PTR_FORMAT, event.get());
      push(state_->filter.drain(), {});
      state_.reset();
    }
    return GST_EVENT_TYPE(event.get()) == GST_EVENT_CAPS ? negotiate(event.get()) : forward(std::move(event));
  }

  bool inspect(GstQuery* query) const override {
    answer_consent(query, [&](const Classes& classes) { settings().medians(classes); });
    return true;
  }

  bool negotiate(GstEvent* event) {
    setup_.reset();
    ScoreFormat format = ScoreFormat::from_caps(caps_of(event));
    const MedianFilter filter = failing_as(GST_LIBRARY_ERROR_SETTINGS, [&] {
      format.layout.classes.medians = settings().medians(format.layout.classes);
      return MedianFilter(format.layout);
    });
    latency_ = (std::ranges::max(filter.layout().delays) - std::ranges::max(format.layout.delays)) *
               format.layout.frame;
    GST_INFO_OBJECT(element_, "filtering %zu classes, which adds %.3f s", format.layout.columns(),
                    to_seconds(latency_));
    setup_.emplace(filter, ScoreFormat{filter.layout(), format.interval});
    return forward(own(gst_event_new_caps(setup_->output.to_caps().get())));
  }

  GstFlowReturn push(const Scores& rows, std::span<const float> levels) {
    if (rows.empty()) return GST_FLOW_OK;
    Owned<GstBuffer> buffer = setup_->output.pack(rows, state_->row, state_->time, levels);
    GST_LOG_OBJECT(element_, "%" GST_PTR_FORMAT, buffer.get());
    state_->row = buffer->offset_end;
    state_->time += buffer->duration;
    return gst_pad_push(source_pad_, buffer.release());
  }

  // Both belong to the streaming thread.
  std::optional<Setup> setup_;
  std::optional<State> state_;
};

}  // namespace

const ElementKind kMedianFilter{"medianfilter", ElementType<MedianFilterElement>::get,
                                MedianFilterElement::describe_properties};

}  // namespace sed::gst
