#pragma once

// Signals that follow a standard or a simple design, and of which few recordings are to be had.

#include <string_view>

#include "training/data/audio_file.h"
#include "training/random.h"

namespace sed::training {

/// Makes one sound, over the whole range of its kind's pitch, timbre and rhythm.
using Synthesiser = Audio (*)(Random&);

/// "smoke-alarm", "fire-sounder", "beeps", "ringer", "chime" or "tune".
Synthesiser synthesiser_named(std::string_view name);

}  // namespace sed::training
