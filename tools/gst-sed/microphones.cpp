#include "gst-sed/microphones.h"

#include <vector>

#include "common/fail.h"
#include "events/formats.h"
#include "glue/handles.h"
#include "sed/names.h"

namespace sed::tools {
namespace {

using gst::own;

struct Microphone {
  gst::Owned<GstDevice> device;
  std::string id, description;
};

std::vector<Microphone> find_microphones() {
  const auto monitor = own(gst_device_monitor_new());
  gst_device_monitor_add_filter(monitor.get(), "Audio/Source", nullptr);
  std::vector<Microphone> microphones;
  GList* devices = gst_device_monitor_get_devices(monitor.get());
  for (GList* item = devices; item != nullptr; item = item->next) {
    auto device = own(GST_DEVICE(item->data));
    const std::string description = own(gst_device_get_display_name(device.get())).get();
    // The source's own name for it stays the same from one boot to the next.
    const auto source =
        own(GST_ELEMENT(gst_object_ref_sink(gst_device_create_element(device.get(), nullptr))));
    gchar* id = nullptr;
    const GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(source.get()), "device");
    if (spec != nullptr && spec->value_type == G_TYPE_STRING)
      g_object_get(source.get(), "device", &id, nullptr);
    microphones.push_back({std::move(device), id != nullptr ? own(id).get() : description, description});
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
  return gst_device_create_element(microphones[index_of("microphone", id, ids)].device.get(), nullptr);
}

}  // namespace sed::tools
