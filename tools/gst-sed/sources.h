#pragma once

#include <gst/gst.h>

#include "gst-sed/options.h"

namespace sed::tools {

/// Adds the elements that deliver an input's audio to a pipeline, and links them to `detector`.
/// Returns the one element that holds them.
GstElement* add_source(const Input& input, GstBin* pipeline, GstElement* detector);

/// Throws, naming it, if the element is not installed.
GstElement* make_element(const char* factory);

/// What the demo plays, and when.
std::string demo_programme();

}  // namespace sed::tools
