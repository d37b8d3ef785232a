#include "config.h"
#include "elements/elements.h"

#define PACKAGE "gst-sed"

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, sed, "Sound event detection",
                  sed::gst::register_elements, SED_VERSION, "MIT/X11", PACKAGE, "Unknown package origin")
