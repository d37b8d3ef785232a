#include "gst-sed/sources.h"

#include <array>

#include "common/fail.h"
#include "glue/element.h"
#include "glue/handles.h"
#include "gst-sed/microphones.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using gst::own;

constexpr guint kCameraJitterMs = 200;  // instead of rtspsrc's 2 s, by which every alert would be late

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

gst::Owned<GstPad> sink_pad_of(gpointer detector) {
  return own(gst_element_get_static_pad(GST_ELEMENT(detector), "sink"));
}

void on_pad_added(GstElement* /*decoder*/, GstPad* pad, gpointer detector) {
  const auto sink = sink_pad_of(detector);
  if (gst_pad_is_linked(sink.get()) == 0) gst_pad_link(pad, sink.get());  // fails for all but raw audio
}

void on_no_more_pads(GstElement* decoder, gpointer detector) {
  if (gst_pad_is_linked(sink_pad_of(detector).get()) == 0)
    gst::post_error(decoder, Error("It holds no audio that can be decoded."));
}

/// Leaves pictures undecoded.
int on_autoplug_select(GstElement* /*decoder*/, GstPad* /*pad*/, GstCaps* /*caps*/,
                       GstElementFactory* factory, gpointer /*data*/) {
  constexpr int kTry = 0;
  constexpr int kExpose = 1;
  constexpr auto kPictures = GST_ELEMENT_FACTORY_TYPE_MEDIA_VIDEO | GST_ELEMENT_FACTORY_TYPE_MEDIA_IMAGE;
  return gst_element_factory_list_is_type(factory, GST_ELEMENT_FACTORY_TYPE_DECODER | kPictures) != 0
             ? kExpose
             : kTry;
}

gboolean on_select_stream(GstElement* /*source*/, guint /*index*/, GstCaps* caps, gpointer /*data*/) {
  return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "media"), "audio") == 0;
}

void on_source_setup(GstElement* /*decoder*/, GstElement* source, gpointer /*data*/) {
  if (g_signal_lookup("select-stream", G_OBJECT_TYPE(source)) == 0) return;
  g_object_set(source, "latency", kCameraJitterMs, nullptr);
  g_signal_connect(source, "select-stream", G_CALLBACK(on_select_stream), nullptr);
}

GstElement* make_decoder(const std::string& uri, GstElement* detector) {
  GstElement* decoder = make_element("uridecodebin");
  g_object_set(decoder, "uri", uri.c_str(), nullptr);
  g_signal_connect(decoder, "pad-added", G_CALLBACK(on_pad_added), detector);
  g_signal_connect(decoder, "no-more-pads", G_CALLBACK(on_no_more_pads), detector);
  g_signal_connect(decoder, "autoplug-select", G_CALLBACK(on_autoplug_select), nullptr);
  g_signal_connect(decoder, "source-setup", G_CALLBACK(on_source_setup), nullptr);
  return decoder;
}

std::string uri_of_file(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) fail("{}.", error.message());
  if (fs::is_directory(status)) fail("The folder holds no media files.");
  if (fs::is_regular_file(status) && fs::is_empty(path)) fail("The file is empty.");
  return own(g_filename_to_uri(fs::absolute(path).c_str(), nullptr, nullptr)).get();
}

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

}  // namespace

GstElement* make_element(const char* factory) {
  GstElement* element = gst_element_factory_make(factory, nullptr);
  if (element == nullptr) fail("GStreamer's element {} is not installed.", factory);
  return element;
}

GstElement* add_source(const Input& input, GstBin* pipeline, GstElement* detector) {
  using enum Input::Kind;
  const bool decodes = input.kind == file || input.kind == uri;
  GstElement* source =
      decodes ? make_decoder(input.kind == file ? uri_of_file(input.address) : input.address, detector)
      : input.kind == demo ? make_demo()
                           : make_microphone(input.address);
  gst_bin_add(pipeline, source);
  if (!decodes) gst_element_link(source, detector);
  return source;
}

std::string demo_programme() {
  std::string text = "A demo of real recordings:";
  for (const DemoSound& sound : kDemo) text += std::format(" {} at {} s,", sound.what, sound.second);
  text.back() = '.';
  return text + " For your own audio, see --help.";
}

}  // namespace sed::tools
