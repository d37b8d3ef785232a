#include "gst-sed/source.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "audio/track_chooser.h"
#include "common/fail.h"
#include "glue/handles.h"
#include "gst-sed/addresses.h"
#include "gst-sed/microphones.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using gst::own;

constexpr guint kCameraJitterMs = 200;  // instead of rtspsrc's 2 s, by which every alert would be late
constexpr guint64 kSegmentedStallTimeout = 30 * GST_SECOND;  // HLS and DASH send many seconds at once

struct DemoSound {
  const char* file;
  const char* package;
  const char* what;
  int second;
};
constexpr std::array<DemoSound, 3> kDemo{{
    {"/usr/share/sounds/alsa/Front_Center.wav", "alsa-utils", "a voice", 1},
    {"/usr/share/sounds/freedesktop/stereo/phone-incoming-call.oga", "sound-theme-freedesktop",
     "a ringing phone", 4},
    {"/usr/share/sounds/alsa/Rear_Left.wav", "alsa-utils", "a voice", 7},
}};

GstElement* make_demo() {
  std::string description =
      "audiotestsrc wave=silence samplesperbuffer=16000 num-buffers=10 ! "
      "audio/x-raw,rate=16000,channels=1,format=F32LE ! audiomixer name=mixer";
  for (const DemoSound& sound : kDemo) {
    if (!fs::exists(sound.file)) fail("The demo needs {}, from the package {}.", sound.file, sound.package);
    description += std::format(
        " filesrc location={} ! decodebin ! audioconvert ! audioresample ! "
        "audio/x-raw,rate=16000,channels=1,format=F32LE ! identity name=at{} ! mixer.",
        sound.file, sound.second);
  }
  GError* error = nullptr;
  GstElement* demo = gst_parse_bin_from_description_full(description.c_str(), FALSE, nullptr,
                                                         GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (const auto problem = own(error)) fail("The demo cannot be built: {}.", problem->message);
  const auto source_pad = [&](const std::string& name) {
    return own(
        gst_element_get_static_pad(own(gst_bin_get_by_name(GST_BIN(demo), name.c_str())).get(), "src"));
  };
  for (const DemoSound& sound : kDemo)
    gst_pad_set_offset(source_pad(std::format("at{}", sound.second)).get(), sound.second * GST_SECOND);
  gst_element_add_pad(demo, gst_ghost_pad_new("src", source_pad("mixer").get()));
  return demo;
}

/// In MPEG's streams, time begins with the multiplexer's clock, and players begin with the content.
GstPadProbeReturn begin_at_first_sample(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  const GstClockTime first = GST_PAD_PROBE_INFO_BUFFER(info)->pts;
  const auto event = own(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  if (!event || !GST_CLOCK_TIME_IS_VALID(first)) return GST_PAD_PROBE_REMOVE;
  GstSegment segment{};
  gst_event_copy_segment(event.get(), &segment);
  segment.base += first - std::min(first, segment.start);
  segment.start = segment.position = std::max(first, segment.start);
  gst_pad_push_event(pad, gst_event_new_segment(&segment));
  return GST_PAD_PROBE_REMOVE;
}

/// wavparse times mono ADPCM at twice its speed. Without those times, the decoder counts its samples.
GstPadProbeReturn forget_adpcm_times(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  const auto caps = own(gst_pad_get_current_caps(pad));
  if (!caps || gst_structure_has_name(gst_caps_get_structure(caps.get(), 0), "audio/x-adpcm") == 0)
    return GST_PAD_PROBE_OK;
  if (GST_IS_BUFFER(info->data)) {
    GstBuffer* buffer = gst_buffer_make_writable(GST_PAD_PROBE_INFO_BUFFER(info));
    buffer->pts = buffer->dts = buffer->duration = GST_CLOCK_TIME_NONE;
    info->data = buffer;
  } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEGMENT) {
    GstSegment segment{};
    gst_event_copy_segment(own(GST_PAD_PROBE_INFO_EVENT(info)).get(), &segment);
    segment.stop = segment.duration = GST_CLOCK_TIME_NONE;
    info->data = gst_event_new_segment(&segment);
  }
  return GST_PAD_PROBE_OK;
}

class RawSource final : public Source {
 public:
  RawSource(GstElement* element, GstElement* detector) : Source(element, detector) {
    gst_element_link(element, detector);
  }
};

class UriSource final : public Source {
 public:
  UriSource(const std::string& uri, const Input& input, GstElement* detector)
      : Source(audio::make_element("uridecodebin"), detector),
        detector_(detector),
        insecure_(input.insecure),
        chooser_(element(), detector) {
    const auto on_setup =
        +[](GstElement* /*decoder*/, GstElement* source, UriSource* self) { self->set_up(source); };
    const auto on_child = +[](GstBin* /*decoder*/, GstBin* /*parent*/, GstElement* child, UriSource* self) {
      if (std::string_view(G_OBJECT_TYPE_NAME(child)) == "GstWavParse") {
        gst_pad_add_probe(own(gst_element_get_static_pad(child, "src")).get(),
                          GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, forget_adpcm_times, nullptr, nullptr);
      }
      if (!gst::text_of(gst_element_get_metadata(child, GST_ELEMENT_METADATA_KLASS)).contains("Adaptive"))
        return;
      self->is_segmented_ = true;
      g_object_set(self->detector_, "stall-timeout", kSegmentedStallTimeout, nullptr);
    };
    const auto on_pad =
        +[](GstElement* /*decoder*/, GstPad* pad, UriSource* self) { self->settle_pace(pad); };
    if (input.pace == Input::Pace::unknown)
      g_signal_connect(element(), "pad-added", G_CALLBACK(on_pad), this);
    g_object_set(element(), "uri", uri.c_str(), nullptr);
    g_signal_connect(element(), "source-setup", G_CALLBACK(on_setup), this);
    g_signal_connect(element(), "deep-element-added", G_CALLBACK(on_child), this);
  }

  std::string explain(const GError& error) const override {
    if (has_streams_ && !has_audio_)
      return "It sends no audio. Switch that on in the camera, or use its main stream.";
    if (is_untrusted_) return "Its certificate is not trusted. For a self-signed one, see --insecure.";
    if (g_error_matches(&error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED) != 0)
      return "It refused the user or the password.";
    return without_addresses(chooser_.explain(error));
  }
  std::vector<std::string> notes() const override { return chooser_.notes(); }
  bool is_recording() const override { return is_recording_; }

 private:
  /// A file has a length. That in the header of an endless WAV stream does not count, and nor do the ones
  /// that cameras give for "very long".
  void settle_pace(GstPad* pad) {
    constexpr std::array<gint64, 6> kEndless{9'999'999, 99'999'999, 999'999'999,
                                             INT32_MAX, UINT32_MAX, INT64_MAX};
    gint64 length = -1;
    const bool is_known =
        (is_segmented_ ? gst_pad_query_duration(pad, GST_FORMAT_TIME, &length)
                       : gst_element_query_duration(source_, GST_FORMAT_BYTES, &length)) != 0;
    is_recording_ = is_known && length > 0 && !std::ranges::contains(kEndless, length);
    if (is_recording_ && is_segmented_)
      gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, begin_at_first_sample, nullptr, nullptr);
    gst_util_set_object_arg(G_OBJECT(detector_), "live", is_recording_ ? "false" : "true");
  }

  void set_up(GstElement* source) {
    source_ = source;
    if (insecure_ && g_object_class_find_property(G_OBJECT_GET_CLASS(source), "ssl-strict") != nullptr)
      g_object_set(source, "ssl-strict", FALSE, nullptr);
    if (g_signal_lookup("select-stream", G_OBJECT_TYPE(source)) == 0) return;
    const auto on_stream =
        +[](GstElement* /*source*/, guint /*index*/, GstCaps* caps, UriSource* self) -> gboolean {
      const bool is_audio =
          g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), "audio") == 0;
      if (is_audio) self->has_audio_ = true;
      self->has_streams_ = true;
      return is_audio;
    };
    // Only a certificate that has failed the checks is asked about.
    const auto on_certificate = +[](GstElement* /*source*/, gpointer /*connection*/, gpointer /*certificate*/,
                                    guint /*faults*/, UriSource* self) -> gboolean {
      self->is_untrusted_ = !self->insecure_;
      return self->insecure_;
    };
    g_object_set(source, "latency", kCameraJitterMs, nullptr);
    g_signal_connect(source, "select-stream", G_CALLBACK(on_stream), this);
    g_signal_connect(source, "accept-certificate", G_CALLBACK(on_certificate), this);
  }

  GstElement* detector_;
  GstElement* source_ = nullptr;
  bool insecure_;
  std::atomic<bool> is_segmented_ = false, is_recording_ = false;
  std::atomic<bool> has_streams_ = false, has_audio_ = false, is_untrusted_ = false;
  audio::TrackChooser chooser_;
};

void check_scheme(const std::string& scheme) {
  if (gst_uri_protocol_is_supported(GST_URI_SRC, scheme.c_str()) != 0) return;
  const bool is_good = scheme.starts_with("rtsp") || scheme.starts_with("http") || scheme == "udp";
  const bool is_bad = scheme.starts_with("rtmp") || scheme == "srt";
  if (!is_good && !is_bad) fail("GStreamer has no source for addresses that begin with \"{}\".", scheme);
  fail("It needs a source for {}, from the package gstreamer1.0-plugins-{}.", scheme,
       is_good ? "good" : "bad");
}

}  // namespace

std::unique_ptr<Source> make_source(const Input& input, GstElement* detector) {
  using enum Input::Kind;
  if (input.kind == demo || input.kind == microphone)
    return std::make_unique<RawSource>(input.kind == demo ? make_demo() : make_microphone(input.address),
                                       detector);
  const std::string address =
      input.kind == uri ? input.address
                        : own(g_filename_to_uri(fs::absolute(input.address).c_str(), nullptr, nullptr)).get();
  check_scheme(address.substr(0, address.find(':')));
  return std::make_unique<UriSource>(address, input, detector);
}

std::string demo_programme() {
  std::string text = "A demo of real recordings:";
  for (const DemoSound& sound : kDemo) text += std::format(" {} at {} s,", sound.what, sound.second);
  text.back() = '.';
  return text + " For your own audio, see --help.";
}

}  // namespace sed::tools
