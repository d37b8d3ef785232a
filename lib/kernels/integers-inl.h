// The rows of a product, and their rounding to 16 bits. Included once for each instruction set.
#if defined(SED_KERNELS_INTEGERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_INTEGERS_INL_H
#undef SED_KERNELS_INTEGERS_INL_H
#else
#define SED_KERNELS_INTEGERS_INL_H
#endif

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

/// Calls `visit` with a tag and each stretch of a row that fits it, and that stretch's place in the row.
template <typename Visit>
HWY_INLINE void for_each_stretch(const Rows& rows, Index row, Visit visit) {
  const Index length = rows.run_length;
  for (Index run = 0; run < rows.runs; ++run) {
    const float* from = rows.starts[row] + run * rows.run_stride;
    Index k = 0;
    for (; k + kLanes <= length; k += kLanes) visit(Tag(), from + k, run * length + k);
    for (; k < length; ++k) visit(hn::CappedTag<float, 1>(), from + k, run * length + k);
  }
}

HWY_INLINE float sum_of_squares(const Rows& rows, Index row) {
  std::array<Vector, 2> sums{splat(0), splat(0)};  // in turn, so that they do not wait for each other
  float rest = 1e-30F;
  for_each_stretch(rows, row, [&](auto lanes, const float* from, Index /*place*/) HWY_ATTR {
    if constexpr (hn::MaxLanes(decltype(lanes)()) == 1) {
      rest += *from * *from;
    } else {
      sums = {sums[1], hn::MulAdd(load(from), load(from), sums[0])};
    }
  });
  return rest + hn::GetLane(hn::SumOfLanes(Tag(), sums[0] + sums[1]));
}

/// Each row has a scale of its own, so its neighbours do not change it. The result is valid until this
/// thread's next call.
inline Rows round_rows(const Rows rows, Index lines) {
  struct Room {
    std::vector<float> pairs, units, scales;
    std::vector<const float*> starts;
  };
  thread_local Room own;
  Room& room = own;
  const auto fit = [](auto& vector, Index size) {
    if (std::ssize(vector) < size) vector.resize(size);
    return vector.data();
  };
  float* pairs = fit(room.pairs, rows.count * lines);
  float* units = fit(room.units, rows.count + kLanes);
  float* scales = fit(room.scales, rows.count + kLanes);
  const float** starts = fit(room.starts, rows.count);

  for (Index r = 0; r < rows.count; ++r) units[r] = sum_of_squares(rows, r);
  for (Index r = 0; r < rows.count; r += kLanes) {
    const Vector norms = hn::Sqrt(load(units + r));
    store(norms * splat(1 / PackedMatrix::kRowNorm), units + r);
    store(splat(PackedMatrix::kRowNorm) / norms, scales + r);
  }
  for (Index r = 0; r < rows.count; ++r, pairs += lines) {
    starts[r] = pairs;
    auto* to = reinterpret_cast<std::int16_t*>(pairs);
    const float scale = scales[r];
    for_each_stretch(rows, r, [&](auto lanes, const float* from, Index place) HWY_ATTR {
      const hn::Rebind<std::int16_t, decltype(lanes)> halves;
      const auto whole = hn::NearestInt(hn::LoadU(lanes, from) * hn::Set(lanes, scale));
      hn::StoreU(hn::DemoteTo(halves, whole), halves, to + place);
    });
  }
  return {starts, rows.count, 1, lines, 0, units};
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
