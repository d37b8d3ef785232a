#include "glue/element.h"

#include "glue/handles.h"

namespace sed::gst {

void add_pad_template(GstElementClass* element_class, const char* name, GstPadDirection direction,
                      const char* caps) {
  const auto parsed = own(gst_caps_from_string(caps));
  GST_MINI_OBJECT_FLAG_SET(parsed.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(element_class,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, parsed.get()));
}

}  // namespace sed::gst
