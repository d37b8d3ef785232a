#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/kernels.h"

namespace sed::kernels {
namespace {

constexpr Index kPanel = PackedMatrix::kPanel;

/// Rounding a row must cost less than its shorter product saves.
bool integers_pay_off(Index columns, Index depth) {
  return (hwy::SupportedTargets() & HWY_AVX2) != 0 && columns > kPanel && depth >= 2 * kPanel;
}

/// The finest unit at which each weight fits in 16 bits, and the column is not too long.
float finest_unit(std::span<const float> column) {
  float largest = 1e-30F;
  double squares = 0;
  for (const float weight : column) {
    largest = std::max(largest, std::abs(weight));
    squares += static_cast<double>(weight) * weight;
  }
  return std::max(largest / INT16_MAX, static_cast<float>(std::sqrt(squares)) / (2 * PackedMatrix::kRowNorm));
}

}  // namespace

PackedMatrix::PackedMatrix(const float* weights, const float* bias, Index columns, Index depth,
                           Arithmetic allowed)
    : columns_(columns),
      depth_(depth),
      in_integers_(allowed == Arithmetic::integers && integers_pay_off(columns, depth)),
      lines_(in_integers_ ? (depth + 1) / 2 : depth) {
  const Index size = (columns + kPanel - 1) / kPanel * (2 + lines_) * kPanel;
  data_ = allocate<float>(size);
  std::fill_n(data_.get(), size, 0.0F);
  for (Index c = 0; c < columns; ++c) {
    const std::span column(weights + c * depth, depth);
    const float unit = in_integers_ ? finest_unit(column) : 1;
    const auto bits = [&](Index k) -> std::uint32_t {
      return k < depth ? static_cast<std::uint16_t>(std::lrint(column[k] / unit)) : 0;
    };
    float* to = data_.get() + place_of(c);
    to[kBias] = bias != nullptr ? bias[c] : 0;
    to[kUnit] = unit;
    for (Index k = 0; k < lines_; ++k)
      to[k * kPanel] = in_integers_ ? std::bit_cast<float>(bits(2 * k) | bits(2 * k + 1) << 16) : column[k];
  }
}

}  // namespace sed::kernels
