/* Records only while a sound lasts, by the meta that sedbin puts on each buffer.
 * usage: example-record SOURCE LABEL FILE.wav, as in: example-record pulsesrc Dog barks.wav
 *
 * cc record.c -o example-record $(pkg-config --cflags --libs gstreamer-1.0) */

#include <glib-unix.h>
#include <gst/gst.h>

static GstPadProbeReturn keep_sounds(GstPad* pad G_GNUC_UNUSED, GstPadProbeInfo* info,
                                     gpointer data G_GNUC_UNUSED) {
  GstCustomMeta* meta = gst_buffer_get_custom_meta(GST_PAD_PROBE_INFO_BUFFER(info), "SedMeta");
  const GValue* labels = gst_structure_get_value(gst_custom_meta_get_structure(meta), "labels");
  return gst_value_array_get_size(labels) > 0 ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

static gboolean end_recording(gpointer pipeline) {
  gst_element_send_event(pipeline, gst_event_new_eos());
  return G_SOURCE_REMOVE;
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  if (argc != 4) {
    g_printerr("usage: example-record SOURCE LABEL FILE.wav\n");
    return 1;
  }
  g_autoptr(GError) error = nullptr;
  g_autofree char* line = g_strdup_printf(
      "%s ! sedbin attach-meta=true classes=\"<\\\"%s\\\">\" ! audioconvert name=gate ! wavenc ! filesink "
      "name=file async=false",
      argv[1], argv[2]);
  g_autoptr(GstElement) pipeline = gst_parse_launch(line, &error);
  if (error == nullptr) {
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::location", argv[3], nullptr);
    g_autoptr(GstElement) gate = gst_bin_get_by_name(GST_BIN(pipeline), "gate");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(gate, "sink");
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, keep_sounds, nullptr, nullptr);
    g_unix_signal_add(SIGINT, end_recording, pipeline);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);

    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstMessage) last = gst_bus_poll(bus, GST_MESSAGE_EOS | GST_MESSAGE_ERROR, GST_CLOCK_TIME_NONE);
    if (GST_MESSAGE_TYPE(last) == GST_MESSAGE_ERROR) gst_message_parse_error(last, &error, nullptr);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
  if (error != nullptr) g_printerr("%s\n", error->message);
  return error != nullptr;
}
