// The matrix product under convolutions and the GRU. Included once for each instruction set.
#if defined(SED_KERNELS_MULTIPLY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_MULTIPLY_INL_H
#undef SED_KERNELS_MULTIPLY_INL_H
#else
#define SED_KERNELS_MULTIPLY_INL_H
#endif

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

constexpr Index kPanel = PackedMatrix::kPanel;

// A tile's sums stay in registers: AVX-512 and Arm have 32, the others 16.
constexpr Index kTileRows = 6;
constexpr Index kTileVectors = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
// A block's inputs stay in the cache while every panel of weights passes over them.
constexpr Index kBlockRows = 16 * kTileRows;

/// The left side of a product, read in place. Each row is `runs` stretches of `run_length` values,
/// `run_stride` apart: the cells under a convolution's kernel.
struct Rows {
  const float* const* starts;
  Index count;
  Index runs, run_length, run_stride;
};

struct FloatProduct {
  static HWY_INLINE Vector add(Vector a, Vector b, Vector sum) { return hn::MulAdd(a, b, sum); }
};

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' alignment attributes
template <typename Product, Index kRows, Index kVectors>
HWY_NOINLINE void multiply_tile(const Rows& rows, Index first_row, const PackedMatrix& matrix,
                                Index first_column, float* output) {
  const float* weights[kVectors];
  Vector sums[kRows][kVectors];
  HWY_UNROLL(4)
  for (Index v = 0; v < kVectors; ++v) {
    const Index column = first_column + v * kLanes;
    const float* bias = matrix.data() + column / kPanel * (1 + matrix.depth()) * kPanel + column % kPanel;
    weights[v] = bias + kPanel;
    HWY_UNROLL(6)
    for (Index r = 0; r < kRows; ++r) sums[r][v] = load(bias);
  }
  const float* const* starts = rows.starts + first_row;
  Index depth = 0;
  for (Index run = 0; run < rows.runs; ++run) {
    const Index end = run * rows.run_stride + rows.run_length;
    for (Index k = run * rows.run_stride; k < end; ++k, depth += kPanel) {
      Vector factors[kVectors];
      HWY_UNROLL(4)
      for (Index v = 0; v < kVectors; ++v) factors[v] = load(weights[v] + depth);
      HWY_UNROLL(6)
      for (Index r = 0; r < kRows; ++r) {
        const Vector value = splat(starts[r][k]);
        HWY_UNROLL(4)
        for (Index v = 0; v < kVectors; ++v) sums[r][v] = Product::add(value, factors[v], sums[r][v]);
      }
    }
  }
  const Index columns = matrix.columns();
  const bool whole = first_column + kVectors * kLanes <= columns;
  float edge[kRows][kVectors * kLanes];
  float* corner = output + first_row * columns + first_column;
  HWY_UNROLL(6)
  for (Index r = 0; r < kRows; ++r) {
    float* to = whole ? corner + r * columns : edge[r];
    HWY_UNROLL(4)
    for (Index v = 0; v < kVectors; ++v) store(sums[r][v], to + v * kLanes);
  }
  if (whole) return;
  for (Index r = 0; r < kRows; ++r) std::copy_n(edge[r], columns - first_column, corner + r * columns);
}
// NOLINTEND(modernize-avoid-c-arrays)

template <typename Product, Index kRows, Index kVectors>
void multiply_rows(const Rows& rows, Index row, const PackedMatrix& matrix, Index column, float* output) {
  // Two even tiles beat a full one and a thin one: a thin tile waits for its weights.
  const auto fits = [&](Index left) {
    return left >= kRows && (kRows < 5 || left == kRows || left > kRows + 2);
  };
  for (; fits(rows.count - row); row += kRows)
    multiply_tile<Product, kRows, kVectors>(rows, row, matrix, column, output);
  if constexpr (kRows > 1) {
    if (row < rows.count) multiply_rows<Product, kRows - 1, kVectors>(rows, row, matrix, column, output);
  }
}

/// output[row][column] = rows * weights + bias. Each sum is taken in the same order whatever the tile,
/// so a row's result does not depend on its neighbours in a batch.
template <typename Product = FloatProduct, Index kVectors = kTileVectors>
void multiply(const Rows& rows, const PackedMatrix& matrix, float* output, Index column = 0) {
  for (; column + (kVectors - 1) * kLanes < matrix.columns(); column += kVectors * kLanes) {
    multiply_rows<Product, kTileRows, kVectors>(rows, 0, matrix, column, output);
  }
  if constexpr (kVectors > 1) multiply<Product, kVectors - 1>(rows, matrix, output, column);
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
