#include <hwy/targets.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "kernels/kernels.h"

namespace sed::kernels {
namespace {

constexpr Index kPanel = PackedMatrix::kPanel;
constexpr Index kDeepestInBytes = INT32_MAX / (UINT8_MAX * INT8_MAX);

/// Whether the kernels that will run have a dot product of bytes. Highway 1.0 knows it only beside AVX-512.
bool multiplies_bytes() {
#if HWY_ARCH_X86
  const std::int64_t wide = hwy::SupportedTargets() & (HWY_AVX3_DL | HWY_AVX3 | HWY_AVX2);
  return (wide & HWY_AVX3_DL) != 0 || (wide == HWY_AVX2 && __builtin_cpu_supports("avxvnni"));
#elif HWY_ARCH_ARM_A64
  return (hwy::SupportedTargets() & HWY_NEON) != 0 && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

Arithmetic fastest(Arithmetic allowed, Index columns, Index depth) {
  // Rounding the input must cost less than the shorter product saves.
  if (allowed == Arithmetic::floats || columns <= kPanel || depth < 2 * kPanel || depth % 4 != 0)
    return Arithmetic::floats;
  if (allowed == Arithmetic::bits8 && depth <= kDeepestInBytes && multiplies_bytes()) return allowed;
  return (hwy::SupportedTargets() & HWY_AVX2) != 0 ? Arithmetic::bits16 : Arithmetic::floats;
}

/// The finest unit at which each weight fits, and the column is not too long.
float finest_unit(std::span<const float> column, Arithmetic arithmetic) {
  float largest = 1e-30F;
  double squares = 0;
  for (const float weight : column) {
    largest = std::max(largest, std::abs(weight));
    squares += static_cast<double>(weight) * weight;
  }
  if (arithmetic == Arithmetic::bits8) return largest / INT8_MAX;
  return std::max(largest / INT16_MAX, static_cast<float>(std::sqrt(squares)) / (2 * PackedMatrix::kRowNorm));
}

/// Rounds a column into its place in a panel.
template <typename Integer>
void pack(std::span<const float> column, float unit, float* to) {
  std::array<Integer, sizeof(float) / sizeof(Integer)> group{};
  std::int64_t sum = 0;
  for (Index k = 0; k < std::ssize(column); k += std::ssize(group)) {
    for (const float* weight = &column[k]; Integer& whole : group)
      sum += whole = static_cast<Integer>(std::lrint(*weight++ / unit));
    to[k / std::ssize(group) * kPanel] = std::bit_cast<float>(group);
  }
  to[PackedMatrix::kUnit] = unit;
  to[PackedMatrix::kSum] = static_cast<float>(sum);
}

}  // namespace

PackedMatrix::PackedMatrix(const float* weights, const float* bias, Index columns, Index depth,
                           Arithmetic allowed)
    : columns_(columns),
      depth_(depth),
      arithmetic_(fastest(allowed, columns, depth)),
      lines_(depth / packing_of(arithmetic_)) {
  const Index size = (columns + kPanel - 1) / kPanel * (3 + lines_) * kPanel;
  data_ = allocate<float>(size);
  std::fill_n(data_.get(), size, 0.0F);
  for (Index c = 0; c < columns; ++c) {
    const std::span column(weights + c * depth, depth);
    float* to = data_.get() + place_of(c);
    to[kBias] = bias != nullptr ? bias[c] : 0;
    if (arithmetic_ == Arithmetic::floats) {
      for (Index k = 0; k < depth; ++k) to[k * kPanel] = column[k];
    } else {
      const auto round = arithmetic_ == Arithmetic::bits8 ? pack<std::int8_t> : pack<std::int16_t>;
      round(column, finest_unit(column, arithmetic_), to);
    }
  }
}

}  // namespace sed::kernels
