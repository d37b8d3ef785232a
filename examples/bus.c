/* Prints the sounds in a file, from the messages on the bus. usage: example-bus FILE
 *
 * cc bus.c -o example-bus $(pkg-config --cflags --libs gstreamer-1.0) */

#include <gst/gst.h>

static void print_event(const GstStructure* fields) {
  guint64 start = 0;
  guint64 duration = 0;
  gst_structure_get_uint64(fields, "stream-time", &start);
  gst_structure_get_uint64(fields, "duration", &duration);
  g_print("%s at %.2f s, for %.2f s\n", gst_structure_get_string(fields, "label"), (double)start / GST_SECOND,
          (double)duration / GST_SECOND);
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstElement) pipeline = gst_parse_launch("filesrc name=file ! decodebin ! sedbin", &error);
  if (argc != 2 || error != nullptr) {
    g_printerr("%s\n", error != nullptr ? error->message : "usage: example-bus FILE");
    return 1;
  }
  gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::location", argv[1], nullptr);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);

  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  for (gboolean done = FALSE; !done;) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (gst_message_has_name(message, "sed-offset")) print_event(gst_message_get_structure(message));
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) gst_message_parse_error(message, &error, nullptr);
    done = GST_MESSAGE_TYPE(message) != GST_MESSAGE_ELEMENT;
  }
  if (error != nullptr) g_printerr("%s\n", error->message);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return error != nullptr;
}
