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
#include "glue/log.h"
#include "glue/properties.h"
#include "stream/advice.h"
#include "stream/boundary.h"
#include "stream/timeline.h"

#define GST_CAT_DEFAULT sed_melspec_debug

namespace sed::gst {
namespace {

constexpr Samples kLargestPiece = Samples{2} * kSampleRate;
constexpr Samples kOwnBlock = kSampleRate / 10;
// What a resampler gives up when its stream goes on, or ends, after a stall. It is no sign of life.
constexpr Samples kRemnant = kSampleRate / 50;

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
  static constexpr ElementDetails kDetails{
      "SedMelSpec",
      "Log-mel spectrogram",
      "Filter/Analyzer/Audio",
      "Makes the spectrograms that sedensemble needs",
      "audio/x-raw, format=" GST_AUDIO_NE(F32) ", layout=interleaved, rate=16000, channels=[1, 64]",
      kMelType};

  explicit MelSpec(GstElement* element)
      : Filter(element,
               "melspec takes float audio at 16 kHz: put audioconvert ! audioresample before it, or use "
               "sedbin.") {}

  GstStateChangeReturn change_state(GstStateChange transition, const auto& parent) {
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY && !offered_caps_) advise_if_turned_down(sink_pad_);
    const GstStateChangeReturn result = parent();
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
      setup_.reset();
      state_ = {};
    }
    return result;
  }

 private:
  /// From one flush to the next.
  struct State {
    std::optional<MelSpectrogram> spectrogram;  // made at a stream's first audio
    GstSegment segment{};
    Timeline timeline;
    bool after_stall = false, warned = false;

    State() { gst_segment_init(&segment, GST_FORMAT_TIME); }
    bool is_reverse() const { return segment.rate < 0 || segment.applied_rate < 0; }
  };

  GstFlowReturn chain(Owned<GstBuffer> buffer) override {
    if (!setup_) return GST_FLOW_NOT_NEGOTIATED;
    if (gst_pad_check_reconfigure(source_pad_) != 0 && !negotiate(setup_->channels, false)) {
      gst_pad_mark_reconfigure(source_pad_);
      return GST_PAD_IS_FLUSHING(source_pad_) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    }
    if (state_.is_reverse()) return GST_FLOW_OK;
    const int frame_size = setup_->channels * static_cast<int>(sizeof(float));
    const bool may_stick_out =
        buffer->pts < state_.segment.start || GST_CLOCK_TIME_IS_VALID(state_.segment.stop);
    if (may_stick_out && GST_BUFFER_PTS_IS_VALID(buffer.get())) {
      buffer = own(gst_audio_buffer_clip(buffer.release(), &state_.segment, kSampleRate, frame_size));
      if (!buffer) return GST_FLOW_OK;
    }
    const MappedFloats mapped(buffer.get());
    const bool silent = GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_GAP);
    return take(buffer->pts, std::ssize(mapped.values()) / setup_->channels,
                silent ? nullptr : mapped.values().data());
  }

  bool sink_event(Owned<GstEvent> event) override {
    if (repeats_caps(event.get())) return true;
    if (boundary_of(event.get())) drain();
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_CAPS:
        return negotiate(field<int>(gst_caps_get_structure(caps_of(event.get()), 0), "channels").value_or(0),
                         true);
      case GST_EVENT_SEGMENT:
        return start_segment(std::move(event));
      case GST_EVENT_GAP:
        return take_gap(event.get());
      case GST_EVENT_FLUSH_STOP:
        state_ = {};
        break;
      default:
        break;
    }
    return forward(std::move(event));
  }

  bool source_event(Owned<GstEvent> event) override {
    if (!is_stall_notice(event.get())) return Filter::source_event(std::move(event));
    if (gst_pad_has_current_caps(source_pad_) == 0) return false;
    // The source's thread is asleep, and the sender's must not wait for ours.
    const auto call = [](GstElement* element, gpointer self) {
      GST_PAD_STREAM_LOCK(static_cast<MelSpec*>(self)->sink_pad_);
      guarded(element, false, [&] { return static_cast<MelSpec*>(self)->end_stalled_stream(); });
      GST_PAD_STREAM_UNLOCK(static_cast<MelSpec*>(self)->sink_pad_);
    };
    gst_element_call_async(element_, call, this, nullptr);
    return true;
  }

  bool end_stalled_stream() {
    if (GST_PAD_IS_FLUSHING(sink_pad_) || GST_PAD_IS_EOS(sink_pad_)) return false;
    GST_INFO_OBJECT(element_, "ending a stream that has stalled");
    drain();
    state_.after_stall = true;
    return forward(make_boundary(Reason::stalled));
  }

  void add_to(Report& report) const override { report.level = level_; }

  /// Caps downstream beat what the ensembles need, which beats the element's own choice.
  Owned<GstCaps> choose_caps(const Settings& now) const {
    MelFormat wanted = ask_needs(source_pad_);
    if (wanted.front_ends.empty()) wanted = {{&FrontEnd::named(now.front_end)}, kOwnBlock};
    auto caps = own(gst_pad_peer_query_caps(source_pad_, own(gst_caps_new_empty_simple(kMelType)).get()));
    if (gst_caps_is_empty(caps.get()) != 0) return nullptr;
    caps = own(gst_caps_make_writable(gst_caps_fixate(caps.release())));
    GstStructure* asked = gst_caps_get_structure(caps.get(), 0);
    const auto own_caps = wanted.to_caps();
    for (const char* name : {"front-ends", "block"}) {
      if (gst_structure_has_field(asked, name) == 0)
        gst_structure_set_value(asked, name,
                                gst_structure_get_value(gst_caps_get_structure(own_caps.get(), 0), name));
    }
    return caps;
  }

  /// The stream goes on if neither its input nor its output changes.
  bool negotiate(int channels, bool new_input) {
    offered_caps_ = true;
    gst_pad_check_reconfigure(source_pad_);
    const Settings now = settings();
    const auto caps = failing_as(GST_LIBRARY_ERROR_SETTINGS, [&] { return choose_caps(now); });
    if (!caps) return false;
    const auto current = own(gst_pad_get_current_caps(source_pad_));
    if (!new_input && current && gst_caps_is_equal(caps.get(), current.get()) != 0) return true;

    GST_INFO_OBJECT(element_, "from %d channels, making %" GST_PTR_FORMAT, channels, caps.get());
    drain();
    state_.spectrogram.reset();
    if (std::exchange(setup_, std::nullopt)) forward(make_boundary(Reason::reset));
    const MelFormat format = MelFormat::from_caps(caps.get());
    const MelSpectrogram::Settings setup{format.front_ends, channels, now.channel, format.block};
    latency_ = format.block +
               failing_as(GST_LIBRARY_ERROR_SETTINGS, [&] { return MelSpectrogram(setup).latency(); });
    setup_ = setup;
    return forward(own(gst_event_new_caps(caps.get())));
  }

  bool start_segment(Owned<GstEvent> event) {
    gst_event_copy_segment(event.get(), &state_.segment);
    if (state_.segment.format != GST_FORMAT_TIME) {
      gst_segment_init(&state_.segment, GST_FORMAT_TIME);
      event = own(gst_event_new_segment(&state_.segment));
    }
    GST_DEBUG_OBJECT(element_, "%" GST_SEGMENT_FORMAT, &state_.segment);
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
    if (!setup_ || state_.is_reverse() || !GST_CLOCK_TIME_IS_VALID(duration)) return true;
    return take(time, to_sample_count(duration), nullptr) == GST_FLOW_OK;
  }

  /// Null samples are silence.
  GstFlowReturn take(GstClockTime time, Samples length, const float* samples) {
    if (length == 0) return GST_FLOW_OK;
    Timeline::Step step = state_.timeline.meet(time, length);
    if (step.restart) {
      GST_INFO_OBJECT(element_, "time jumps from %" GST_TIME_FORMAT " to %" GST_TIME_FORMAT,
                      GST_TIME_ARGS(state_.timeline.end()), GST_TIME_ARGS(time));
      drain();
      forward(make_boundary(Reason::gap));
      step = state_.timeline.meet(time, length);
    }
    if (step.silence > 0) GST_DEBUG_OBJECT(element_, "filling a hole of %.3f s", to_seconds(step.silence));
    if (!state_.spectrogram) state_.spectrogram.emplace(*setup_);
    const GstFlowReturn flow = analyse(step.silence, nullptr);
    return flow == GST_FLOW_OK ? analyse(length, samples) : flow;
  }

  GstFlowReturn analyse(Samples length, const float* samples) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (Samples done = 0; done < length && flow == GST_FLOW_OK; done += kLargestPiece) {
      const Samples piece = std::min(kLargestPiece, length - done);
      const std::size_t count = piece * setup_->channels;
      const std::vector<float> silence(samples == nullptr ? count : 0);
      state_.timeline.advance(piece);
      flow = push(state_.spectrogram->push(
          {samples == nullptr ? silence.data() : samples + done * setup_->channels, count}));
    }
    if (state_.spectrogram->saw_invalid_samples() && !std::exchange(state_.warned, true)) {
      post_warning(element_, GST_STREAM_ERROR_DECODE,
                   "The audio holds samples that are NaN, infinite or absurdly loud. They are read as zero, "
                   "or clipped.");
    }
    return flow;
  }

  void drain() {
    const bool remnant = std::exchange(state_.after_stall, false) && state_.timeline.length() < kRemnant;
    if (remnant) state_.spectrogram.reset();
    if (state_.spectrogram) push(state_.spectrogram->drain());
    state_.timeline = state_.timeline.next();
  }

  GstFlowReturn push(const Features& features) {
    if (features.end == features.begin) return GST_FLOW_OK;
    level_ = state_.spectrogram->level();
    Owned<GstBuffer> buffer = MelFormat::pack(features);
    buffer->pts = state_.timeline.time_of(features.begin);
    if (features.begin == 0) GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_DISCONT);
    GST_LOG_OBJECT(element_, "%.1f dBFS in %" GST_PTR_FORMAT, level_.load(), buffer.get());
    return gst_pad_push(source_pad_, buffer.release());
  }

  // Both are guarded by the sink pad's stream lock.
  std::optional<MelSpectrogram::Settings> setup_;
  State state_;

  std::atomic<bool> offered_caps_ = false;
  std::atomic<double> level_ = kSilentLevel;
};

}  // namespace

const ElementKind kMelSpec{"melspec", ElementType<MelSpec>::get, MelSpec::describe_properties};

}  // namespace sed::gst
