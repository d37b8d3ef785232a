#include "gst-sed/microphones.h"

#include <vector>

#include "common/fail.h"
#include "common/files.h"
#include "glue/handles.h"
#include "gst-sed/pattern.h"
#include "sed/names.h"

namespace sed::tools {
namespace {

using gst::own;

struct Microphone {
  gst::Owned<GstDevice> device;
  std::string id, description;
};

std::string text_property(gpointer source, const char* name) {
  const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(source), name);
  gchar* value = nullptr;
  if (spec != nullptr && spec->value_type == G_TYPE_STRING) g_object_get(source, name, &value, nullptr);
  return gst::text_of(own(value).get());
}

/// A name that stays the same from one boot to the next, which ALSA's numbers of cards do not.
std::string lasting_id(GstDevice* device) {
  static const Pattern kCardNumber(R"(^hw:(\d+),(\d+)$)");
  const auto source = own(GST_ELEMENT(gst_object_ref_sink(gst_device_create_element(device, nullptr))));
  std::string id = text_property(source.get(), "device");
  if (const auto card = kCardNumber.find(id); !card.empty()) {
    const std::string name = read_part(std::format("/proc/asound/card{}/id", card[1]), 64);
    if (!name.empty()) id = std::format("hw:CARD={},DEV={}", name.substr(0, name.find('\n')), card[2]);
  }
  const auto properties = own(gst_device_get_properties(device));
  if (id.empty() && properties) id = gst::text_of(gst_structure_get_string(properties.get(), "node.name"));
  return id;
}

/// A sound server moves a stream to another microphone when its own is unplugged.
void keep_in_place(GstElement* source) {
  const auto on_move = +[](GstElement* source, GParamSpec* /*spec*/, gpointer /*data*/) {
    if (text_property(source, "current-device") != text_property(source, "device"))
      GST_ELEMENT_ERROR(source, RESOURCE, NOT_FOUND, ("It has been unplugged."), (nullptr));
  };
  g_signal_connect(source, "notify::current-device", G_CALLBACK(on_move), nullptr);
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(source), "stream-properties") != nullptr)
    gst_util_set_object_arg(G_OBJECT(source), "stream-properties",
                            "properties,node.dont-reconnect=(string)true");
}

std::vector<Microphone> find_microphones() {
  const auto monitor = own(gst_device_monitor_new());
  gst_device_monitor_add_filter(monitor.get(), "Audio/Source", nullptr);
  std::vector<Microphone> microphones;
  GList* devices = gst_device_monitor_get_devices(monitor.get());
  for (GList* item = devices; item != nullptr; item = item->next) {
    auto device = own(GST_DEVICE(item->data));
    const std::string description = own(gst_device_get_display_name(device.get())).get();
    const std::string id = lasting_id(device.get());
    microphones.push_back({std::move(device), id.empty() ? description : id, description});
  }
  g_list_free(devices);
  return microphones;
}

/// Not autoaudiosrc: without a device, that delivers silence as if it had one.
GstElement* make_default_microphone() {
  for (const char* factory : {"pulsesrc", "alsasrc", "pipewiresrc"}) {
    GstElement* source = gst_element_factory_make(factory, nullptr);
    if (source == nullptr) continue;
    const bool opens = gst_element_set_state(source, GST_STATE_READY) == GST_STATE_CHANGE_SUCCESS;
    gst_element_set_state(source, GST_STATE_NULL);
    if (opens) return source;
    gst_object_unref(gst_object_ref_sink(source));
  }
  fail("No microphone could be opened, through PulseAudio, ALSA or PipeWire.");
}

}  // namespace

std::string list_microphones() {
  std::string text;
  for (const Microphone& microphone : find_microphones()) {
    text += std::format("mic:{}\t{}\n", printable(microphone.id), printable(microphone.description));
  }
  if (text.empty()) fail("There are no capture devices.");
  return text;
}

GstElement* make_microphone(const std::string& id) {
  if (id.empty()) return make_default_microphone();
  const std::vector<Microphone> microphones = find_microphones();
  std::vector<std::string> ids;
  for (const Microphone& microphone : microphones) ids.push_back(microphone.id);
  GstElement* source =
      gst_device_create_element(microphones[index_of("microphone", id, ids)].device.get(), nullptr);
  keep_in_place(source);
  return source;
}

}  // namespace sed::tools
