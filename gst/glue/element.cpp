#include "glue/element.h"

#include "glue/handles.h"

namespace sed::gst {

// The sentence is the message itself, so that applications that show only that tell the user the cause.

void post_error(GstElement* element, const std::exception& error) {
  GST_ELEMENT_ERROR(element, LIBRARY, FAILED, ("%s", own(g_utf8_make_valid(error.what(), -1)).get()),
                    (nullptr));
}

void post_warning(GstElement* element, const std::string& sentence) {
  GST_ELEMENT_WARNING(element, LIBRARY, FAILED, ("%s", sentence.c_str()), (nullptr));
}

void add_pad_template(GstElementClass* element_class, const char* name, GstPadDirection direction,
                      const char* caps) {
  const auto parsed = own(gst_caps_from_string(caps));
  GST_MINI_OBJECT_FLAG_SET(parsed.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(element_class,
                                     gst_pad_template_new(name, direction, GST_PAD_ALWAYS, parsed.get()));
}

}  // namespace sed::gst
