#pragma once

#include <span>

#include "features/filter_bank.h"

namespace sed {

/// Writes log-mel frames to `output`, as many as it holds. Each channel points at the first sample of
/// the first frame's window; their power spectra are averaged.
void log_mel(const FrontEnd& front_end, const FilterBank& bank, std::span<const float* const> channels,
             std::span<float> output);

}  // namespace sed
