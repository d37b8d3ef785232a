#pragma once

#include "kernels/log_mel.h"
#include "sed/features.h"

namespace sed {

/// A front end's window, filters and scale. They last as long as the process.
const kernels::LogMel& filter_bank_of(const FrontEnd& front_end);

}  // namespace sed
