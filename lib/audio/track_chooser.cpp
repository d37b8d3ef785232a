#include "audio/track_chooser.h"

#include <array>

#include "common/fail.h"

namespace sed::audio {
namespace {

struct Provider {
  std::string_view types, package;
};
constexpr std::array<Provider, 4> kProviders{{
    {" video/quicktime audio/x-m4a application/x-3gp video/x-matroska audio/x-matroska video/webm audio/webm "
     "video/x-msvideo video/x-flv application/x-id3 application/x-apetag application/x-icy application/x-rtp "
     "audio/x-wav audio/x-flac audio/x-alaw audio/x-mulaw audio/x-speex audio/x-wavpack ",
     "gstreamer1.0-plugins-good"},
    {" video/mpegts video/mpeg-system application/x-hls application/dash+xml application/mxf audio/x-aiff ",
     "gstreamer1.0-plugins-bad"},
    {" video/x-ms-asf application/vnd.rn-realmedia audio/x-private1-lpcm audio/x-private-ts-lpcm ",
     "gstreamer1.0-plugins-ugly"},
    {" application/ogg audio/ogg video/ogg audio/x-opus audio/x-vorbis ", "gstreamer1.0-plugins-base"},
}};

/// Empty for pictures and subtitles.
std::string_view package_for(const std::string& type) {
  for (const auto& [types, package] : kProviders) {
    if (types.contains(" " + type + " ")) return package;
  }
  return type.starts_with("audio/") ? "gstreamer1.0-libav" : "";
}

int leave_pictures(GstElement* /*decoder*/, GstPad* /*pad*/, GstCaps* /*caps*/, GstElementFactory* factory,
                   gpointer /*data*/) {
  constexpr int kTry = 0;
  constexpr int kExpose = 1;
  constexpr auto kPictures = GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO | GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE;
  return gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER | kPictures) != 0
             ? kExpose
             : kTry;
}

/// 1 for a track that its file marks as the default, -1 for one that is switched off.
int preference_of(GstPad* pad) {
  g_autoptr(GstEvent) start = gst_pad_get_sticky_event(pad, GST_EVENT_STREAM_START, 0);
  GstStreamFlags flags = GST_STREAM_FLAG_NONE;
  if (start != nullptr) gst_event_parse_stream_flags(start, &flags);
  return (flags & GST_STREAM_FLAG_UNSELECT) != 0 ? -1 : (flags & GST_STREAM_FLAG_SELECT) != 0 ? 1 : 0;
}

}  // namespace

GstElement* make_element(const char* factory, const char* package) {
  GstElement* element = gst_element_factory_make(factory, nullptr);
  if (element == nullptr) fail("It needs GStreamer's element {}, from the package {}.", factory, package);
  return element;
}

TrackChooser::TrackChooser(GstElement* decoder, GstElement* next) : next_(next) {
  const auto on_pad = +[](GstElement* /*decoder*/, GstPad* pad, TrackChooser* self) { self->offer(pad); };
  const auto on_last = +[](GstElement* decoder, TrackChooser* self) { self->conclude(decoder); };
  const auto on_unknown = +[](GstElement* /*decoder*/, GstPad* /*pad*/, GstCaps* caps, TrackChooser* self) {
    self->note_missing(caps);
  };
  g_signal_connect(decoder, "pad-added", G_CALLBACK(on_pad), this);
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(on_last), this);
  g_signal_connect(decoder, "unknown-type", G_CALLBACK(on_unknown), this);
  g_signal_connect(decoder, "autoplug-select", G_CALLBACK(leave_pictures), nullptr);
}

/// A decoder holds back its audio until it has offered all tracks, so the choice can still be changed.
void TrackChooser::offer(GstPad* pad) {
  g_autoptr(GstCaps) caps = gst_pad_query_caps(pad, nullptr);
  if (gst_caps_get_size(caps) == 0 ||
      gst_structure_has_name(gst_caps_get_structure(caps, 0), "audio/x-raw") == 0)
    return;
  const std::scoped_lock lock(mutex_);
  tracks_ += static_cast<int>(!concluded_);
  g_autoptr(GstPad) sink = gst_element_get_static_pad(next_, "sink");
  g_autoptr(GstPad) rival = gst_pad_get_peer(sink);
  if (rival != nullptr && (concluded_ || preference_of(pad) <= preference_)) return;
  if (rival != nullptr) gst_pad_unlink(rival, sink);
  gst_pad_link(pad, sink);
  preference_ = preference_of(pad);
  if (!concluded_) chosen_ = tracks_;
}

void TrackChooser::note_missing(const GstCaps* caps) {
  if (gst_caps_get_size(caps) == 0) return;
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  std::string type = gst_structure_get_name(structure);
  gboolean is_container = FALSE;
  gst_structure_get_boolean(structure, "systemstream", &is_container);
  if (type == "video/mpeg" && is_container != 0) type += "-system";
  const std::string_view package = package_for(type);
  const std::scoped_lock lock(mutex_);
  if (!package.empty()) missing_ = std::format("a decoder for {}, from the package {}", type, package);
}

void TrackChooser::conclude(GstElement* decoder) {
  std::unique_lock lock(mutex_);
  concluded_ = true;
  if (tracks_ > 0) return;
  lock.unlock();
  GST_ELEMENT_ERROR(decoder, STREAM, DECODE, ("It holds no audio."), (nullptr));
}

std::string TrackChooser::explain(const GError& error) const {
  const auto is = [&](GstStreamError code) { return g_error_matches(&error, GST_STREAM_ERROR, code) != 0; };
  const std::scoped_lock lock(mutex_);
  if (tracks_ == 0 && !missing_.empty()) return std::format("It needs {}.", missing_);
  if (is(GST_STREAM_ERROR_WRONG_TYPE)) return "It holds no audio in a form that GStreamer can read.";
  if (is(GST_STREAM_ERROR_TYPE_NOT_FOUND))
    return "It holds no audio: it is not a kind of media that GStreamer knows.";
  if (is(GST_STREAM_ERROR_FAILED)) return "Its audio is damaged, or was cut off.";
  if (g_error_matches(&error, GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN) != 0)
    return "It holds no audio that GStreamer can decode.";
  return error.message;
}

std::vector<std::string> TrackChooser::notes() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> notes;
  if (tracks_ > 1)
    notes.push_back(std::format("Of its {} audio tracks, only number {} is read.", tracks_, chosen_));
  if (!missing_.empty())
    notes.push_back(std::format("One of its audio tracks is left out. That needs {}.", missing_));
  return notes;
}

}  // namespace sed::audio
