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

/// Whether the other elements of its bin can have source pads, but none of a type that it takes.
bool has_only_wrong_partners(GstPad* pad) {
  const auto element = own(gst_pad_get_parent_element(pad));
  const auto bin = own(element ? gst_element_get_parent(element.get()) : nullptr);
  if (!bin) return false;
  const auto wanted = own(gst_pad_get_pad_template_caps(pad));
  bool any = false;
  for (guint i = 0; const auto other = own(gst_child_proxy_get_child_by_index(GST_CHILD_PROXY(bin.get()), i));
       ++i) {
    if (GST_ELEMENT_CAST(other.get()) == element.get()) continue;
    if (GST_IS_BIN(other.get())) return false;  // its pads need no templates
    for (const GList* item = gst_element_get_pad_template_list(GST_ELEMENT_CAST(other.get()));
         item != nullptr; item = item->next) {
      const auto* offer = static_cast<const GstPadTemplate*>(item->data);
      if (offer->direction == GST_PAD_SRC && gst_caps_can_intersect(offer->caps, wanted.get()) != 0)
        return false;
      any |= offer->direction == GST_PAD_SRC;
    }
  }
  return any;
}

/// GStreamer compares caps without telling the pad, which only sees that it is asked for its own.
GstPadProbeReturn on_answer(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  // It has done its job by then, and any probe slows each buffer down.
  if (gst_pad_has_current_caps(pad) != 0) return GST_PAD_PROBE_REMOVE;
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_CAPS) return GST_PAD_PROBE_OK;
  if (gst_pad_is_active(pad) != 0) g_object_set_data(G_OBJECT(pad), kAsked, pad);
  GstCaps* caps = nullptr;
  gst_query_parse_caps_result(query, &caps);
  const bool refused = caps != nullptr && gst_caps_is_empty(caps) != 0;
  if (refused || (gst_pad_is_linked(pad) == 0 && has_only_wrong_partners(pad))) give_advice(pad);
  return GST_PAD_PROBE_OK;
}

}  // namespace

void advise_on_mismatch(GstPad* pad, const char* advice) {
  g_object_set_data(G_OBJECT(pad), kAdvice, const_cast<char*>(advice));
  gst_pad_add_probe(
      pad, static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PULL),
      on_answer, nullptr, nullptr);
}

void advise_if_turned_down(GstPad* pad) {
  // sedbin has its converters, so there the stop has only come before the caps.
  const auto bin = own(gst_element_get_parent(GST_PAD_PARENT(pad)));
  if (bin && g_str_has_prefix(G_OBJECT_TYPE_NAME(bin.get()), "SedBin")) return;
  if (g_object_steal_data(G_OBJECT(pad), kAsked) != nullptr) give_advice(pad);
}

}  // namespace sed::gst
