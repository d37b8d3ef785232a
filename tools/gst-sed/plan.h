#pragma once

#include "gst-sed/console.h"
#include "gst-sed/options.h"

namespace sed::tools {

/// The inputs in the order of their turns: each folder replaced by the recordings below it, and each input
/// with a name, a start and files of its own. Throws if an output would overwrite another, or what it must
/// not.
std::vector<Input> plan(const Options& options, Console& console);

}  // namespace sed::tools
