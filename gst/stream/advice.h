#pragma once

#include <gst/gst.h>

namespace sed::gst {

/// When the wrong element comes before this sink pad, GStreamer only says that it could not link or
/// negotiate. This logs the sentence `advice`, which says what is missing.
void advise_on_mismatch(GstPad* pad, const char* advice);

/// To be called before a stop if no caps ever came. Logs the advice if upstream did ask what the pad takes,
/// as when a decoder could not be linked to a converter before it.
void advise_if_turned_down(GstPad* pad);

}  // namespace sed::gst
