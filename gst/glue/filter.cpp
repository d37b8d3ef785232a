#include "glue/filter.h"

#include "stream/advice.h"

namespace sed::gst {
namespace {

Filter& filter_of(GstPad* pad) { return *static_cast<Filter*>(gst_pad_get_element_private(pad)); }

GstPad* make_pad(GstElement* element, const char* name, Filter* filter) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element, name), name);
  gst_pad_set_element_private(pad, filter);
  return pad;
}

}  // namespace

Filter::Filter(GstElement* element, const char* advice)
    : element_(element),
      sink_pad_(make_pad(element, "sink", this)),
      source_pad_(make_pad(element, "src", this)) {
  gst_pad_set_chain_function(sink_pad_, [](GstPad* pad, GstObject* parent, GstBuffer* buffer) {
    return guarded(GST_ELEMENT_CAST(parent), GST_FLOW_ERROR,
                   [&] { return filter_of(pad).chain(own(buffer)); });
  });
  gst_pad_set_event_function(sink_pad_, [](GstPad* pad, GstObject* parent, GstEvent* event) {
    return guarded<gboolean>(GST_ELEMENT_CAST(parent), FALSE,
                             [&] { return filter_of(pad).sink_event(own(event)); });
  });
  gst_pad_set_event_function(source_pad_,
                             [](GstPad* pad, GstObject* /*parent*/, GstEvent* event) -> gboolean {
                               return filter_of(pad).source_event(own(event));
                             });
  gst_pad_set_query_function(sink_pad_, [](GstPad* pad, GstObject* /*parent*/, GstQuery* query) -> gboolean {
    return filter_of(pad).sink_query(query);
  });
  gst_pad_set_query_function(source_pad_,
                             [](GstPad* pad, GstObject* /*parent*/, GstQuery* query) -> gboolean {
                               return filter_of(pad).source_query(query);
                             });
  advise_on_mismatch(sink_pad_, advice);
  gst_pad_use_fixed_caps(source_pad_);
  gst_element_add_pad(element, sink_pad_);
  gst_element_add_pad(element, source_pad_);
}

bool Filter::repeats_caps(GstEvent* event) const {
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return false;
  const GstCaps* caps = caps_of(event);
  const auto current = own(gst_pad_get_current_caps(sink_pad_));
  return current && gst_caps_is_equal(caps, current.get()) != 0;
}

bool Filter::sink_query(GstQuery* query) {
  if (!inspect(query)) return false;
  // No input buffer is passed on or held for long, and downstream may be waiting in preroll.
  if (GST_QUERY_IS_SERIALIZED(query)) return GST_QUERY_TYPE(query) == GST_QUERY_DRAIN;
  return gst_pad_query_default(sink_pad_, GST_OBJECT_CAST(element_), query) != 0;
}

bool Filter::source_query(GstQuery* query) {
  const bool is_report = Report::answer(query, [this](Report& report) { add_to(report); });
  if (gst_pad_query_default(source_pad_, GST_OBJECT_CAST(element_), query) == 0) return is_report;
  if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY) return true;
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query, &live, &least, &most);
  const GstClockTime added = to_time(latency_);
  gst_query_set_latency(query, live, least + added, GST_CLOCK_TIME_IS_VALID(most) ? most + added : most);
  return true;
}

}  // namespace sed::gst
