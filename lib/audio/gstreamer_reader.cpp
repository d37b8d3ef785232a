#include <gst/gst.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "audio/readers.h"
#include "audio/track_chooser.h"
#include "common/fail.h"

namespace sed::audio {
namespace {

// In seconds. Less than the jitter is no hole, and more than the longest is a broken clock.
constexpr double kJitter = 0.08, kLongestOverlap = 1, kLongestHole = 3600;
constexpr GstClockTime kPatience = 60 * GST_SECOND, kPoll = 50 * GST_MSECOND;

struct Stop {
  void operator()(GstElement* pipeline) const {
    gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_object_unref(pipeline);
  }
};

bool is_mpeg_stream(GstElement* decoder) {
  g_autoptr(GstCaps) found = nullptr;
  gst_child_proxy_get(GST_CHILD_PROXY(decoder), "typefind::caps", &found, nullptr);
  return found != nullptr && gst_structure_has_field(gst_caps_get_structure(found, 0), "systemstream") != 0;
}

GstClockTime time_of(GstSample* sample) {
  return gst_segment_to_stream_time(gst_sample_get_segment(sample), GST_FORMAT_TIME,
                                    GST_BUFFER_PTS(gst_sample_get_buffer(sample)));
}

class GStreamerReader final : public Reader {
 public:
  GStreamerReader(const std::filesystem::path& path, Layout wanted)
      : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))) {
    GstElement* source = add("filesrc");
    GstElement* decoder = add("decodebin");
    GstElement* convert = add("audioconvert");
    GstElement* resample = add("audioresample");
    sink_ = add("appsink");
    g_autoptr(GstCaps) floats = gst_caps_from_string("audio/x-raw,format=F32LE,layout=interleaved");
    if (wanted.rate > 0)
      gst_caps_set_simple(floats, "rate", G_TYPE_INT, wanted.rate, "channels", G_TYPE_INT, wanted.channels,
                          nullptr);
    g_object_set(source, "location", path.c_str(), nullptr);
    g_object_set(sink_, "caps", floats, "sync", FALSE, "max-buffers", 64U, "enable-last-sample", FALSE,
                 nullptr);
    gst_element_link(source, decoder);
    gst_element_link_many(convert, resample, sink_, nullptr);
    chooser_.emplace(decoder, convert);

    gst_element_set_state(pipeline_.get(), GST_STATE_PAUSED);
    if (!wait_for(GST_MESSAGE_ASYNC_DONE, kPatience)) fail("No audio was found in it.");
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_PAD(sink_->sinkpads->data));
    if (caps == nullptr) fail("It holds no audio.");
    g_object_set(sink_, "caps", caps, nullptr);  // a broadcast changes its format on the way
    gst_structure_get(gst_caps_get_structure(caps, 0), "rate", G_TYPE_INT, &layout.rate, "channels",
                      G_TYPE_INT, &layout.channels, nullptr);
    gint64 duration = 0;
    if (gst_element_query_duration(pipeline_.get(), GST_FORMAT_TIME, &duration) != 0 && duration > 0)
      frames = to_frames(duration);
    if (is_mpeg_stream(decoder)) begin_at_first_sample();
    notes = chooser_->notes();
  }

  std::span<const float> read() override {
    if (!std::exchange(is_playing_, true)) gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    const std::size_t size = kPieceFrames * layout.channels;
    piece_.clear();
    while (piece_.size() < size && (hole_ > 0 || !waiting_.empty() || pull())) {
      const std::int64_t silence = std::min(hole_, kPieceFrames);
      piece_.resize(piece_.size() + silence * layout.channels);
      hole_ -= silence;
      if (hole_ == 0) piece_.append_range(std::exchange(waiting_, {}));
    }
    return piece_;
  }

  /// If the file cannot be seeked, pull() drops what comes before.
  void seek(std::int64_t frame) override {
    // Decoders need a run-up.
    if (frame > layout.rate) {
      const auto time = gst_util_uint64_scale_int(frame - layout.rate - shift_, GST_SECOND, layout.rate);
      gst_element_seek_simple(pipeline_.get(), GST_FORMAT_TIME,
                              static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                              static_cast<gint64>(time));
    }
    position_ = frame;
  }

 private:
  GstElement* add(const char* factory) {
    GstElement* element = make_element(factory);
    gst_bin_add(GST_BIN(pipeline_.get()), element);
    return element;
  }

  std::int64_t to_frames(GstClockTime time) const {
    return static_cast<std::int64_t>(gst_util_uint64_scale_int_round(time, layout.rate, GST_SECOND));
  }

  /// In MPEG's streams, time begins with the multiplexer's clock, and players begin with the content.
  void begin_at_first_sample() {
    g_autoptr(GstSample) first = nullptr;
    g_signal_emit_by_name(sink_, "try-pull-preroll", GstClockTime{0}, &first);
    if (first != nullptr && GST_CLOCK_TIME_IS_VALID(time_of(first))) shift_ = -to_frames(time_of(first));
  }

  /// Throws if an error comes first.
  bool wait_for(GstMessageType type, GstClockTime patience) const {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline_.get()), patience, static_cast<GstMessageType>(type | GST_MESSAGE_ERROR));
    if (message == nullptr || GST_MESSAGE_TYPE(message) != GST_MESSAGE_ERROR) return message != nullptr;
    g_autoptr(GError) error = nullptr;
    gst_message_parse_error(message, &error, nullptr);
    throw Error(chooser_->explain(*error));
  }

  /// Returns false at the end. An error waits until the audio before it has been read.
  bool pull() {
    for (GstClockTime waited = 0; waited < kPatience; waited += kPoll) {
      g_autoptr(GstSample) sample = nullptr;
      g_signal_emit_by_name(sink_, "try-pull-sample", kPoll, &sample);
      if (sample != nullptr) {
        place(sample);
        return true;
      }
      if (!piece_.empty()) return false;
      wait_for(GST_MESSAGE_UNKNOWN, 0);
      gboolean has_ended = FALSE;
      g_object_get(sink_, "eos", &has_ended, nullptr);
      if (has_ended != 0) return false;
    }
    fail("Its decoder has stopped.");
  }

  /// Keeps the audio in step with its timestamps, and so with the picture.
  void place(GstSample* sample) {
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    waiting_.resize(gst_buffer_get_size(buffer) / sizeof(float));
    gst_buffer_extract(buffer, 0, waiting_.data(), waiting_.size() * sizeof(float));
    const GstClockTime time = time_of(sample);
    std::int64_t lead = GST_CLOCK_TIME_IS_VALID(time) ? to_frames(time) + shift_ - position_ : 0;
    const double seconds = static_cast<double>(lead) / layout.rate;
    if (seconds > kLongestHole || (has_begun_ && seconds < -kLongestOverlap))
      shift_ -= std::exchange(lead, 0);
    if (has_begun_ && std::abs(seconds) < kJitter) lead = 0;
    hole_ = std::max<std::int64_t>(0, lead);
    waiting_.erase(waiting_.begin(), waiting_.begin() + std::clamp<std::int64_t>(-lead * layout.channels, 0,
                                                                                 std::ssize(waiting_)));
    position_ += hole_ + std::ssize(waiting_) / layout.channels;
    has_begun_ |= !waiting_.empty();
  }

  std::optional<TrackChooser> chooser_;
  std::unique_ptr<GstElement, Stop> pipeline_;
  GstElement* sink_ = nullptr;
  bool is_playing_ = false, has_begun_ = false;
  // In frames. After `hole_` of silence comes `waiting_`, which ends at `position_`.
  std::int64_t hole_ = 0, position_ = 0, shift_ = 0;
  std::vector<float> waiting_, piece_;
};

}  // namespace

std::unique_ptr<Reader> open_with_gstreamer(const std::filesystem::path& path, Layout layout) {
  gst_init(nullptr, nullptr);
  return std::make_unique<GStreamerReader>(path, layout);
}

}  // namespace sed::audio
