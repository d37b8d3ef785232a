#include "glue/element.h"

namespace sed::gst {

void describe(GstElementClass* element_class, const ElementDetails& details) {
  gst_element_class_set_static_metadata(element_class, details.title, details.classification,
                                        details.description, "The gst-sed authors");
  const auto add_pad = [&](const char* name, GstPadDirection direction, const char* caps) {
    const auto parsed = own(gst_caps_from_string(caps));
    GST_MINI_OBJECT_FLAG_SET(parsed.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(element_class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, parsed.get()));
  };
  add_pad("sink", GST_PAD_SINK, details.sink_caps);
  if (details.source_caps != nullptr) add_pad("src", GST_PAD_SRC, details.source_caps);
}

}  // namespace sed::gst
