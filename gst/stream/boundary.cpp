#include "stream/boundary.h"

#include "glue/values.h"

namespace sed::gst {
namespace {

constexpr const char* kBoundary = "sed-boundary";
constexpr const char* kStall = "sed-stall";

}  // namespace

Owned<GstEvent> make_boundary(Reason reason) {
  GstStructure* structure = gst_structure_new_empty(kBoundary);
  set_field(structure, "reason", std::string(to_string(reason)));
  return own(gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, structure));
}

std::optional<Reason> boundary_of(GstEvent* event) {
  switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_EOS:
    case GST_EVENT_SEGMENT_DONE:
      return Reason::eos;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_CAPS:
    case GST_EVENT_SEGMENT:
      return Reason::reset;
    default:
      if (gst_event_has_name(event, kBoundary) == 0) return std::nullopt;
      return reason_named(field<std::string>(gst_event_get_structure(event), "reason").value_or("reset"));
  }
}

Owned<GstEvent> make_stall_notice() {
  return own(gst_event_new_custom(GST_EVENT_CUSTOM_UPSTREAM, gst_structure_new_empty(kStall)));
}

bool is_stall_notice(GstEvent* event) { return gst_event_has_name(event, kStall) != 0; }

}  // namespace sed::gst
