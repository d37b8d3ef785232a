#include "stream/advice.h"

#include "glue/handles.h"

namespace sed::gst {
namespace {

constexpr const char* kAdvice = "sed-advice";
constexpr const char* kAsked = "sed-asked";

/// Once for each pad. It is a mistake in the program, and the bus is not read before or after the failure.
void give_advice(GstPad* pad) {
  if (const auto* advice = static_cast<const char*>(g_object_steal_data(G_OBJECT(pad), kAdvice)))
    g_message("%s", advice);
}

/// GStreamer compares caps without telling the pad. So a pad without a peer claims to take anything, and
/// on_link() makes the same comparison.
GstPadProbeReturn on_query(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  const bool answered = (info->type & GST_PAD_PROBE_TYPE_PULL) != 0;
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return GST_PAD_PROBE_OK;
  if (gst_pad_is_active(pad) != 0) g_object_set_data(G_OBJECT(pad), kAsked, pad);
  GstCaps* caps = nullptr;
  if (answered) {
    gst_query_parse_caps_result(query, &caps);
    if (caps != nullptr && gst_caps_is_empty(caps) != 0) give_advice(pad);
    return GST_PAD_PROBE_OK;
  }
  gst_query_parse_caps(query, &caps);
  if (caps != nullptr || gst_pad_is_linked(pad) != 0) return GST_PAD_PROBE_OK;
  gst_query_set_caps_result(query, GST_CAPS_ANY);
  return GST_PAD_PROBE_HANDLED;
}

GstPadLinkReturn on_link(GstPad* pad, GstObject* /*parent*/, GstPad* peer) {
  const auto offered = own(gst_pad_query_caps(peer, nullptr));
  if (gst_caps_can_intersect(offered.get(), own(gst_pad_get_pad_template_caps(pad)).get()) != 0)
    return GST_PAD_LINK_OK;
  give_advice(pad);
  return GST_PAD_LINK_NOFORMAT;
}

}  // namespace

void advise_on_mismatch(GstPad* pad, const char* advice) {
  g_object_set_data(G_OBJECT(pad), kAdvice, const_cast<char*>(advice));
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, on_query, nullptr, nullptr);
  gst_pad_set_link_function(pad, on_link);
}

void advise_if_turned_down(GstPad* pad) {
  if (g_object_steal_data(G_OBJECT(pad), kAsked) != nullptr) give_advice(pad);
}

}  // namespace sed::gst
