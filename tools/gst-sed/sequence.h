#pragma once

#include "gst-sed/console.h"

namespace sed::tools {

/// How far, in a joined stream, a file's start by its own clock may be from the end of the audio before it.
inline constexpr std::chrono::seconds kClockSlack{2};

/// Gives each file its start, and puts those that are to be joined in order of time, each after the one that
/// it follows.
void put_in_sequence(std::vector<Input>& inputs, Console& console);

}  // namespace sed::tools
