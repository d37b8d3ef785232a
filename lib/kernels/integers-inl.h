// The rows of a product, and their rounding to 16 bits. Included once for each instruction set.
#if defined(SED_KERNELS_INTEGERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_INTEGERS_INL_H
#undef SED_KERNELS_INTEGERS_INL_H
#else
#define SED_KERNELS_INTEGERS_INL_H
#endif

#include <utility>
#include <vector>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Tag>;

/// The left side of a product, read in place. Each row is `runs` stretches of `run_length` values,
/// `run_stride` apart: the cells under a convolution's kernel.
struct Rows {
  const float* const* starts;
  Index count;
  Index runs, run_length, run_stride;
  /// Of rounded rows: what a unit of each is worth.
  const float* units = nullptr;
};

/// The lanes of `a` and `b` hold the bits of two 16-bit integers each.
HWY_INLINE hn::Vec<Words> multiply_add_pairs(Vector a, Vector b, hn::Vec<Words> sum) {
  const auto x = hn::BitCast(Words(), a);
  const auto y = hn::BitCast(Words(), b);
#if HWY_TARGET <= HWY_AVX3_DL
  // Highway 1.0 checks that the processor has this instruction, but neither uses it nor enables its
  // intrinsic.
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(y.raw));
  return sum;
#elif HWY_TARGET <= HWY_AVX2
  const hn::Repartition<std::int16_t, Tag> halves;
  auto second = hn::Zero(Words());
  sum = hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(halves, x), hn::BitCast(halves, y), sum, second);
  return hn::RearrangeToOddPlusEven(sum, second);
#else
  const auto low = [](auto pair) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
  return sum + low(x) * low(y) + hn::ShiftRight<16>(x) * hn::ShiftRight<16>(y);
#endif
}

/// Copies a row's runs together, and returns its length.
HWY_INLINE float gather_row(const float* from, const Rows& rows, float* to) {
  const Index length = rows.run_length;
  Vector squares = splat(1e-30F);
  Vector more_squares = splat(0);  // so that the sums do not wait for each other
  float rest = 0;
  for (Index run = 0; run < rows.runs; ++run, from += rows.run_stride, to += length) {
    Index k = 0;
    for (; k + kLanes <= length; k += kLanes) {
      const Vector x = load(from + k);
      store(x, to + k);
      squares = std::exchange(more_squares, hn::MulAdd(x, x, squares));
    }
    for (; k < length; ++k) rest += (to[k] = from[k]) * from[k];
  }
  return std::sqrt(rest + hn::GetLane(hn::SumOfLanes(Tag(), squares + more_squares)));
}

/// Pairs each value with the one `lines` after it.
HWY_INLINE void round_row(const float* row, Index lines, float scale, float* pairs) {
  const Vector rounder = splat(0x1.8p23F);  // adding it leaves the nearest integer in the lowest bits
  for (Index k = 0; k < lines; k += kLanes) {
    const auto low = hn::BitCast(Words(), hn::MulAdd(load(row + k), splat(scale), rounder));
    const auto high = hn::BitCast(Words(), hn::MulAdd(load(row + lines + k), splat(scale), rounder));
    const auto both = hn::OrAnd(hn::ShiftLeft<16>(high), low, hn::Set(Words(), 0xFFFF));
    store(hn::BitCast(Tag(), both), pairs + k);
  }
}

/// Each row has a scale of its own, so its neighbours do not change it. The result is valid until this
/// thread's next call.
inline Rows round_rows(const Rows& rows, Index lines) {
  struct Room {
    Aligned<float> values;
    Index size = 0;
    std::vector<const float*> starts;
    std::vector<float> units;
  };
  thread_local Room own;
  Room& room = own;
  const Index stride = (lines + kLanes - 1) / kLanes * kLanes;
  if (const Index size = (rows.count + 2) * stride; size > room.size) {
    room.values = allocate<float>(size);
    room.size = size;
    std::fill_n(room.values.get(), size, 0.0F);
  }
  room.starts.resize(rows.count);
  room.units.resize(rows.count);
  float* gathered = room.values.get();
  for (Index r = 0; r < rows.count; ++r) {
    float* pairs = gathered + (2 + r) * stride;
    room.units[r] = gather_row(rows.starts[r], rows, gathered) / PackedMatrix::kRowNorm;
    round_row(gathered, lines, 1 / room.units[r], pairs);
    room.starts[r] = pairs;
  }
  return {room.starts.data(), rows.count, 1, lines, 0, room.units.data()};
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
