#pragma once

#include <complex>
#include <span>
#include <vector>

#include "kernels/kernels.h"

namespace sed::kernels {

/// The tables of a Fourier transform of `size` real samples, which pairs them into complex ones.
struct FourierPlan {
  /// `size` is even, and has no prime factor but 2 and 5.
  explicit FourierPlan(Index size);

  /// Of the passes, in order.
  std::vector<Index> radices;
  /// Where each pair of samples lies before the first pass.
  std::vector<Index> places;
  /// e^(-2 pi i k / size)
  std::vector<std::complex<float>> roots;
};

/// A front end's constant tables.
struct LogMel {
  struct Filter {
    Index first_bin;
    std::vector<float> weights;
  };
  /// value = clamp(scale * ln(value + offset), least, most)
  struct Scale {
    float scale, offset, least, most;
  };

  std::vector<float> window;
  Index hop;  // even
  FourierPlan fourier;
  bool magnitude;  // the filters take it, and not the power
  std::vector<Filter> filters;
  Scale log;
};

/// Writes frames to `output`, as many as it holds. Each channel points at the first sample of the first
/// frame's window; their power spectra are averaged. A frame is the same to the bit whatever frames come with
/// it, which the rounding in integer products needs.
void log_mel(const LogMel& tables, std::span<const float* const> channels, std::span<float> output);

}  // namespace sed::kernels
