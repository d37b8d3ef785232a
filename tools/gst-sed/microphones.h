#pragma once

#include <gst/gst.h>

#include <string>

namespace sed::tools {

/// One line for each capture device: its "mic:ID" and its description.
std::string list_microphones();

/// An empty ID is the default device.
GstElement* make_microphone(const std::string& id);

}  // namespace sed::tools
