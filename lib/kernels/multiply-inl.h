// The matrix product under convolutions and the GRU. Included once for each instruction set.
#if defined(SED_KERNELS_MULTIPLY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_MULTIPLY_INL_H
#undef SED_KERNELS_MULTIPLY_INL_H
#else
#define SED_KERNELS_MULTIPLY_INL_H
#endif

#include "kernels/integers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

constexpr Index kPanel = PackedMatrix::kPanel;

// A tile's sums stay in registers: AVX-512 and Arm have 32, the others 16.
constexpr Index kTileRows = 6;
constexpr Index kTileVectors = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;

// A thin tile, as for a lone stream, finds its weights cold, and the processor's own prefetch stops at each
// page.
constexpr Index kFetchAhead = 32 * kPanel;

/// output[row][column] = bounds(rows * matrix + bias)
struct Product {
  Rows rows;
  const PackedMatrix& matrix;
  Bounds bounds;
  float* output;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array would drop the vectors' alignment attributes
template <Arithmetic kArithmetic, Index kRows, Index kVectors>
HWY_NOINLINE void multiply_tile(const Product& product, Index first_row, Index first_column) {
  const auto& [rows, matrix, bounds, output] = product;
  constexpr bool kIntegers = kArithmetic != Arithmetic::floats;
  const float* weights[kVectors];
  using Sums = std::conditional_t<kIntegers, Words, Tag>;
  hn::Vec<Sums> sums[kRows][kVectors];
  HWY_UNROLL(4)
  for (Index v = 0; v < kVectors; ++v) {
    weights[v] = matrix.weights(first_column + v * kLanes);
    HWY_UNROLL(6)
    for (Index r = 0; r < kRows; ++r) sums[r][v] = hn::Zero(Sums());
  }
  const float* const* starts = rows.starts + first_row;
  Index line = 0;
  for (Index run = 0; run < rows.runs; ++run) {
    const Index end = run * rows.run_stride + rows.run_length;
    for (Index k = run * rows.run_stride; k < end; ++k, line += kPanel) {
      Vector factors[kVectors];
      HWY_UNROLL(4)
      for (Index v = 0; v < kVectors; ++v) {
        factors[v] = load(weights[v] + line);
        if constexpr (kRows < kTileRows) __builtin_prefetch(weights[v] + line + kFetchAhead, 0, 2);
      }
      HWY_UNROLL(6)
      for (Index r = 0; r < kRows; ++r) {
        const Vector value = splat(starts[r][k]);
        HWY_UNROLL(4)
        for (Index v = 0; v < kVectors; ++v) {
          if constexpr (kArithmetic == Arithmetic::bits8) {
            sums[r][v] = multiply_add_quads(value, factors[v], sums[r][v]);
          } else if constexpr (kIntegers) {
            sums[r][v] = multiply_add_pairs(value, factors[v], sums[r][v]);
          } else {
            sums[r][v] = hn::MulAdd(value, factors[v], sums[r][v]);
          }
        }
      }
    }
  }

  const Index columns = matrix.columns();
  const bool whole = first_column + kVectors * kLanes <= columns;
  float edge[kRows][kVectors * kLanes];
  float* corner = output + first_row * columns + first_column;
  float* to = whole ? corner : edge[0];
  const Index stride = whole ? columns : kVectors * kLanes;
  const Bounds bound = bounds;  // copies, which no store can change
  const Scale* scales = kIntegers ? rows.scales + first_row : nullptr;
  HWY_UNROLL(4)
  for (Index v = 0; v < kVectors; ++v) {
    const Vector bias = load(weights[v] + PackedMatrix::kBias);
    const Vector unit = load(weights[v] + PackedMatrix::kUnit);
    const Vector weight_sum = load(weights[v] + PackedMatrix::kSum);
    HWY_UNROLL(6)
    for (Index r = 0; r < kRows; ++r) {
      Vector result;
      if constexpr (kIntegers) {
        result = hn::ConvertTo(Tag(), sums[r][v]);
        if constexpr (kArithmetic == Arithmetic::bits8)
          result = hn::NegMulAdd(splat(scales[r].zero), weight_sum, result);
        result = hn::MulAdd(result * splat(scales[r].unit), unit, bias);
      } else {
        result = sums[r][v] + bias;
      }
      store(bound(result), to + r * stride + v * kLanes);
    }
  }
  if (whole) return;
  for (Index r = 0; r < kRows; ++r) std::copy_n(edge[r], columns - first_column, corner + r * columns);
}
// NOLINTEND(modernize-avoid-c-arrays)

template <Arithmetic kArithmetic, Index kRows, Index kVectors>
void multiply_rows(const Product& product, Index row, Index column) {
  // Two even tiles beat a full one and a thin one: a thin tile waits for its weights.
  const auto fits = [&](Index left) {
    return left >= kRows && (kRows < 5 || left == kRows || left > kRows + 2);
  };
  for (; fits(product.rows.count - row); row += kRows)
    multiply_tile<kArithmetic, kRows, kVectors>(product, row, column);
  if constexpr (kRows > 1) {
    if (row < product.rows.count) multiply_rows<kArithmetic, kRows - 1, kVectors>(product, row, column);
  }
}

template <Arithmetic kArithmetic, Index kVectors = kTileVectors>
void multiply_columns(const Product& product, Index column = 0) {
  for (; column + (kVectors - 1) * kLanes < product.matrix.columns(); column += kVectors * kLanes)
    multiply_rows<kArithmetic, kTileRows, kVectors>(product, 0, column);
  if constexpr (kVectors > 1) multiply_columns<kArithmetic, kVectors - 1>(product, column);
}

/// Each sum is taken in the same order whatever the tile, so a row's result does not depend on its
/// neighbours in a batch.
template <Arithmetic kArithmetic>
void multiply(const Rows& rows, const PackedMatrix& matrix, Activation activation, float* output) {
  const Bounds bounds(activation);
  multiply_columns<kArithmetic>({rows, matrix, bounds, output});
  if (!bounds.whole) activate_simd(output, rows.count * matrix.columns(), activation, output);
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
