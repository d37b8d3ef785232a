#include "glue/errors.h"

namespace sed::gst {
namespace {

/// The sentence is the message itself, so that applications that show only that tell the user the cause.
void post(GstElement* element, GstMessageType type, ErrorCode code, const char* sentence) {
  gst_element_message_full(element, type, code.domain, code.code, g_utf8_make_valid(sentence, -1), nullptr,
                           __FILE__, GST_FUNCTION, __LINE__);
}

}  // namespace

void post_error(GstElement* element, const std::exception& error) {
  const auto* coded = dynamic_cast<const ElementError*>(&error);
  post(element, GST_MESSAGE_ERROR, coded != nullptr ? coded->code : GST_LIBRARY_ERROR_FAILED, error.what());
}

void post_warning(GstElement* element, ErrorCode code, const std::string& sentence) {
  post(element, GST_MESSAGE_WARNING, code, sentence.c_str());
}

}  // namespace sed::gst
