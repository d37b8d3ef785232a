#pragma once

#include <vector>

#include "kernels/kernels.h"
#include "sed/features.h"

namespace sed {

/// The constant tables of a front end.
struct FilterBank {
  std::vector<float> window;  // fft_size long
  bool magnitude;             // filters take the magnitude, not the power
  kernels::PackedMatrix filters;
  kernels::LogScale log;

  static const FilterBank& of(const FrontEnd& front_end);
};

}  // namespace sed
