/**
 * SECTION:element-melspec
 *
 * Turns audio into the log-mel spectrograms that the model downstream asks for. It also gives the samples
 * their times: it bridges short holes with silence, and ends the stream at longer ones.
 *
 * |[
 * gst-launch-1.0 audiotestsrc num-buffers=50 ! melspec front-end=f128 ! fakesink
 * ]|
 */

#include <gst/audio/audio.h>

#include "elements/elements.h"
#include "glue/filter.h"
#include "glue/properties.h"
#include "stream/advice.h"
#include "stream/timeline.h"

namespace sed::gst {
namespace {

constexpr Samples kLargestPiece = Samples{2} * kSampleRate;
constexpr Samples kOwnBlock = kSampleRate / 10;

struct Settings {
  int channel = -1;
  std::string front_end = "f64";

  static const std::vector<Property<Settings>>& properties() {
    static const std::vector<Property<Settings>> kProperties{
        {"channel", &Settings::channel, Mutable::ready,
         "The channel to listen to, counted from 0 (-1 = the mean of all channels' power spectra)", -1, 63},
        {"front-end", &Settings::front_end, Mutable::ready,
         "The spectrogram to make when nothing downstream asks for one: f64, f64-ac, f128, yamnet or "
         "whisper"},
    };
    return kProperties;
  }
};

class MelSpec final : public Filter, public Configurable<Settings> {
 public:
  explicit MelSpec(GstElement* element)
      : Filter(element,
               "melspec takes float audio at 16 kHz: put audioconvert ! audioresample before it, or use "
               "sedbin.") {}

  static void init_class(GstElementClass* element_class) {
    gst_element_class_set_static_metadata(element_class, "Log-mel spectrogram", "Filter/Analyzer/Audio",
                                          "Makes the spectrograms that sedensemble needs",
                                          "The gst-sed authors");
    add_pad_template(
        element_class, "sink", GST_PAD_SINK,
        "audio/x-raw, format=" GST_AUDIO_NE(F32) ", layout=interleaved, rate=16000, channels=[1, 64]");
    add_pad_template(element_class, "src", GST_PAD_SRC, kMelType);
  }

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY && !offered_caps_) advise_if_turned_down(sink_pad_);
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) state_ = {};
    return result;
  }

 private:
  /// Belongs to the streaming thread.
  struct State {
    std::optional<MelSpectrogram> spectrogram;
    int channels = 0;
    GstSegment segment{.rate = 1, .applied_rate = 1, .format = GST_FORMAT_TIME};
    Timeline timeline;
    bool warned = false;

    bool is_reverse() const { return segment.rate < 0 || segment.applied_rate < 0; }
  };

  GstFlowReturn chain(Owned<GstBuffer> buffer) override {
    if (!state_.spectrogram) return GST_FLOW_NOT_NEGOTIATED;
    if (state_.is_reverse()) return GST_FLOW_OK;
    const int frame_size = state_.channels * static_cast<int>(sizeof(float));
    if (GST_BUFFER_PTS_IS_VALID(buffer.get())) {
      buffer = own(gst_audio_buffer_clip(buffer.release(), &state_.segment, kSampleRate, frame_size));
      if (!buffer) return GST_FLOW_OK;
    }
    const MappedFloats mapped(buffer.get());
    const bool silent = GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_GAP);
    return take(buffer->pts, std::ssize(mapped.values()) / state_.channels,
                silent ? nullptr : mapped.values().data());
  }

  bool sink_event(Owned<GstEvent> event) override {
    if (repeats_caps(event.get())) return true;
    if (boundary_of(event.get())) drain();
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_CAPS:
        return negotiate(event.get());
      case GST_EVENT_SEGMENT:
        return start_segment(std::move(event));
      case GST_EVENT_GAP:
        return take_gap(event.get());
      case GST_EVENT_FLUSH_STOP:
        if (state_.spectrogram) state_.spectrogram->reset();
        state_.timeline = state_.timeline.next();
        restart_requested_ = false;
        break;
      default:
        break;
    }
    return forward(std::move(event));
  }

  bool source_event(Owned<GstEvent> event) override {
    if (!is_restart_request(event.get())) return Filter::source_event(std::move(event));
    restart_requested_ = true;
    return true;
  }

  void add_to(Report& report) const override { report.level = level_; }

  bool negotiate(GstEvent* event) {
    offered_caps_ = true;
    const GstCaps* audio = caps_of(event);
    const Settings now = settings();
    const auto own_caps = own(gst_caps_new_empty_simple(kMelType));
    auto caps = own(gst_pad_peer_query_caps(source_pad_, own_caps.get()));
    if (gst_caps_is_empty(caps.get()) != 0) return false;
    caps = own(gst_caps_make_writable(gst_caps_fixate(caps.release())));
    GstStructure* asked = gst_caps_get_structure(caps.get(), 0);
    if (gst_structure_has_field(asked, "front-ends") == 0)
      set_field(asked, "front-ends", std::vector{now.front_end});
    if (gst_structure_has_field(asked, "block") == 0) set_field<guint64>(asked, "block", to_time(kOwnBlock));

    const MelFormat format = MelFormat::from_caps(caps.get());
    const bool changed = state_.spectrogram.has_value();
    state_.spectrogram.reset();
    state_.channels = field<int>(gst_caps_get_structure(audio, 0), "channels").value_or(0);
    state_.spectrogram.emplace(
        MelSpectrogram::Settings{format.front_ends, state_.channels, now.channel, format.block});
    latency_ = format.block + state_.spectrogram->latency();
    if (changed) forward(make_boundary(Reason::reset));
    return forward(own(gst_event_new_caps(caps.get())));
  }

  bool start_segment(Owned<GstEvent> event) {
    gst_event_copy_segment(event.get(), &state_.segment);
    if (state_.segment.format != GST_FORMAT_TIME) {
      gst_segment_init(&state_.segment, GST_FORMAT_TIME);
      event = own(gst_event_new_segment(&state_.segment));
    }
    state_.timeline = Timeline(state_.segment.start);
    const bool sent = forward(std::move(event));
    // The first scores may be seconds away. This lets the sink finish its preroll without them.
    forward(own(gst_event_new_gap(state_.segment.start, 0)));
    return sent;
  }

  bool take_gap(GstEvent* event) {
    GstClockTime time = 0;
    GstClockTime duration = 0;
    gst_event_parse_gap(event, &time, &duration);
    if (!state_.spectrogram || state_.is_reverse() || !GST_CLOCK_TIME_IS_VALID(duration)) return true;
    return take(time, to_sample_count(duration), nullptr) == GST_FLOW_OK;
  }

  /// Null samples are silence.
  GstFlowReturn take(GstClockTime time, Samples length, const float* samples) {
    if (length == 0) return GST_FLOW_OK;
    Timeline::Step step = state_.timeline.meet(time, length);
    if (restart_requested_.exchange(false) || step.restart) {
      drain();
      forward(make_boundary(Reason::gap));
      step = state_.timeline.meet(time, length);
    }
    const GstFlowReturn flow = analyse(step.silence, nullptr);
    return flow == GST_FLOW_OK ? analyse(length, samples) : flow;
  }

  GstFlowReturn analyse(Samples length, const float* samples) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (Samples done = 0; done < length && flow == GST_FLOW_OK; done += kLargestPiece) {
      const Samples piece = std::min(kLargestPiece, length - done);
      const std::size_t count = piece * state_.channels;
      const std::vector<float> silence(samples == nullptr ? count : 0);
      state_.timeline.advance(piece);
      flow = push(state_.spectrogram->push(
                      {samples == nullptr ? silence.data() : samples + done * state_.channels, count}),
                  0);
    }
    if (state_.spectrogram->saw_invalid_samples() && !std::exchange(state_.warned, true)) {
      post_warning(element_,
                   "The audio holds samples that are NaN, infinite or absurdly loud. They are read as zero, "
                   "or clipped.");
    }
    return flow;
  }

  void drain() {
    if (state_.spectrogram) push(state_.spectrogram->drain(), kTailFlag);
    state_.timeline = state_.timeline.next();
  }

  GstFlowReturn push(const Features& features, guint flags) {
    if (features.end == features.begin) return GST_FLOW_OK;
    level_ = state_.spectrogram->level();
    Owned<GstBuffer> buffer = MelFormat::pack(features);
    buffer->pts = state_.timeline.time_of(features.begin);
    GST_BUFFER_FLAG_SET(buffer.get(), features.begin == 0 ? flags | GST_BUFFER_FLAG_DISCONT : flags);
    return gst_pad_push(source_pad_, buffer.release());
  }

  State state_;
  std::atomic<bool> offered_caps_ = false;
  std::atomic<bool> restart_requested_ = false;
  std::atomic<double> level_ = Report().level;
};

GType type() {
  static const GType kType =
      ElementType<MelSpec, GstElement, GstElementClass>::define(GST_TYPE_ELEMENT, "SedMelSpec");
  return kType;
}

}  // namespace

const ElementKind kMelSpec{"melspec", type, MelSpec::describe_properties};

}  // namespace sed::gst
