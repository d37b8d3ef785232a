#include <hwy/targets.h>

#include <bit>
#include <cmath>

#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/integer_matrix.cpp"
#include <hwy/foreach_target.h>

#include "kernels/multiply-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Tag>;

/// The lanes of `a` and `b` hold the bits of two 16-bit integers each, and those of `sum` of a 32-bit one.
struct PairProduct {
  static HWY_INLINE Vector add(Vector a, Vector b, Vector sum) {
#if HWY_TARGET == HWY_SCALAR
    const auto x = hn::BitCast(Words(), a);
    const auto y = hn::BitCast(Words(), b);
    const auto low = [](auto pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
    const auto products = low(x) * low(y) + hn::ShiftRight<16>(x) * hn::ShiftRight<16>(y);
#else
    const hn::Repartition<std::int16_t, Tag> halves;
    auto second = hn::Zero(Words());
    const auto first = hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(halves, a), hn::BitCast(halves, b),
                                                     hn::Zero(Words()), second);
    const auto products = hn::RearrangeToOddPlusEven(first, second);
#endif
    return hn::BitCast(Tag(), hn::BitCast(Words(), sum) + products);
  }
};

HWY_INLINE void round_to_pairs(const float* input, Index count, float* pairs) {
  const Vector steps = splat(IntegerMatrix::kInputSteps / IntegerMatrix::kLargestInput);
  for (Index k = 0; k < count; k += kLanes) {
    const auto low = hn::NearestInt(load(input + k) * steps);
    const auto high = hn::NearestInt(load(input + count + k) * steps);
    store(hn::BitCast(Tag(), hn::Or(low, hn::ShiftLeft<16>(high))), pairs + k);
  }
}

void multiply_integers_simd(const float* input, Index rows, const IntegerMatrix& weights,
                            Activation activation, float* output) {
  const Index count = weights.pairs.depth();
  const Index columns = weights.pairs.columns();
  const auto pairs = hwy::AllocateAligned<float>(std::min(rows, kBlockRows) * count);
  std::array<const float*, kBlockRows> starts{};
  for (; rows > 0; rows -= kBlockRows) {
    const Index block = std::min(rows, kBlockRows);
    for (Index row = 0; row < block; ++row, input += 2 * count) {
      round_to_pairs(input, count, pairs.get() + row * count);
      starts[row] = pairs.get() + row * count;
    }
    multiply<PairProduct>({starts.data(), block, 1, count, 0}, weights.pairs, output);
    for (Index row = 0; row < block; ++row, output += columns) {
      for (Index c = 0; c < columns; c += kLanes) {
        const Vector sum = hn::ConvertTo(Tag(), hn::BitCast(Words(), load(output + c)));
        store(hn::MulAdd(sum, load(&weights.scales[c]), load(&weights.bias[c])), output + c);
      }
      activate(output, columns, activation);
    }
  }
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sed::kernels {
namespace {

/// The finest step at which a column's weights fit in 16 bits, and its sum in 32 whatever the input.
float finest_step(std::span<const float> column) {
  float largest = 1e-30F;
  float total = 0;
  for (const float weight : column) {
    largest = std::max(largest, std::abs(weight));
    total += std::abs(weight);
  }
  const float room = 0x1p31F / IntegerMatrix::kInputSteps - static_cast<float>(column.size());
  return std::max(largest / 32767, total / room);
}

PackedMatrix pack_pairs(const float* weights, Index columns, Index depth, std::vector<float>& scales) {
  std::vector<float> pairs;
  for (Index c = 0; c < columns; ++c, weights += depth) {
    const float step = finest_step({weights, weights + depth});
    scales.push_back(step * IntegerMatrix::kLargestInput / IntegerMatrix::kInputSteps);
    const auto bits = [&](Index k) -> std::uint32_t {
      return static_cast<std::uint16_t>(std::lrint(weights[k] / step));
    };
    for (Index k = 0; k < depth / 2; ++k)
      pairs.push_back(std::bit_cast<float>(bits(k) | bits(k + depth / 2) << 16));
  }
  return {pairs.data(), nullptr, columns, depth / 2};
}

}  // namespace

bool IntegerMatrix::pays_off(Index columns, Index depth) {
  return (hwy::SupportedTargets() & HWY_AVX2) != 0 && columns % PackedMatrix::kPanel == 0 &&
         depth % (2 * PackedMatrix::kPanel) == 0;
}

IntegerMatrix::IntegerMatrix(const float* weights, const float* bias, Index columns, Index depth)
    : bias(bias, bias + columns), pairs(pack_pairs(weights, columns, depth, scales)) {}

HWY_EXPORT(multiply_integers_simd);

void multiply(const float* input, Index rows, const IntegerMatrix& weights, Activation activation,
              float* output) {
  HWY_DYNAMIC_DISPATCH(multiply_integers_simd)(input, rows, weights, activation, output);
}

}  // namespace sed::kernels
#endif
