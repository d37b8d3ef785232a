// The rows of a product, and their rounding to integers. Included once for each instruction set.
#if defined(SED_KERNELS_INTEGERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_INTEGERS_INL_H
#undef SED_KERNELS_INTEGERS_INL_H
#else
#define SED_KERNELS_INTEGERS_INL_H
#endif

#include <limits>
#include <utility>
#include <vector>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Tag>;

/// A rounded value is worth (integer - zero) * unit.
struct Scale {
  float unit, zero;
};

/// The left side of a product, read in place. Each row is `runs` stretches of `run_length` values,
/// `run_stride` apart: the cells under a convolution's kernel.
struct Rows {
  const float* const* starts;
  Index count;
  Index runs, run_length, run_stride;
  const Scale* scales = nullptr;  // of rounded rows
};

/// The cells of one output frame, which lie side by side in each run of its input.
struct Cells {
  Index count, length, stride;
};

// Intel's dot product takes unsigned bytes of input, and Arm's signed ones.
using Byte = std::conditional_t<HWY_ARCH_ARM_A64, std::int8_t, std::uint8_t>;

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

/// The same with four bytes each. PackedMatrix has checked that the processor has these instructions.
HWY_INLINE hn::Vec<Words> multiply_add_quads(Vector input, Vector weights, hn::Vec<Words> sum) {
  const auto x = hn::BitCast(Words(), input);
  const auto y = hn::BitCast(Words(), weights);
#if HWY_TARGET <= HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(y.raw));
#elif HWY_TARGET <= HWY_AVX2
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(y.raw));
#elif HWY_TARGET == HWY_NEON && HWY_ARCH_ARM_A64
  asm(".arch armv8.2-a+dotprod+crypto\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(x.raw), "w"(y.raw));
#else
  static_cast<void>(x + y);
  HWY_ABORT("This instruction set has no dot product of bytes.");
#endif
  return sum;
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

/// Calls `visit` with a row's values in vectors, padded with zeros.
template <typename Visit>
HWY_INLINE void for_each_vector(const Rows& rows, Index row, Visit visit) {
  for_each_stretch(rows, row, [&](auto lanes, const float* from, Index /*place*/) HWY_ATTR {
    const bool whole = hn::MaxLanes(lanes) == kLanes;
    visit(whole ? load(from) : hn::IfThenElseZero(hn::FirstN(Tag(), 1), splat(*from)));
  });
}

/// 16 bits fit the row's length, and 8 bits its range.
template <Arithmetic kArithmetic>
HWY_INLINE Scale scale_of(const Rows& rows, Index row) {
  constexpr float kTiny = 1e-30F;
  Vector first = splat(0);
  Vector second = splat(0);
  if constexpr (kArithmetic == Arithmetic::bits16) {
    // Two sums in turn, so that they do not wait for each other.
    for_each_vector(rows, row,
                    [&](Vector x) HWY_ATTR { first = std::exchange(second, hn::MulAdd(x, x, first)); });
    return {std::sqrt(kTiny + hn::GetLane(hn::SumOfLanes(Tag(), first + second))) / PackedMatrix::kRowNorm,
            0};
  } else {
    for_each_vector(rows, row, [&](Vector x) HWY_ATTR {
      first = hn::Min(first, x);
      second = hn::Max(second, x);
    });
    const float least = hn::GetLane(hn::MinOfLanes(Tag(), first));
    const float unit = (hn::GetLane(hn::MaxOfLanes(Tag(), second)) - least + kTiny) / UINT8_MAX;
    return {unit, std::rint(-least / unit) + std::numeric_limits<Byte>::min()};
  }
}

/// Rounds the input of each output frame, and returns their cells. Each frame has a scale of its own, so
/// neither its neighbours nor the cuts in a stream change it. The result is valid until this thread's next
/// call.
template <Arithmetic kArithmetic>
Rows round_frames(const Rows frames, const Cells cells) {
  using Integer = std::conditional_t<kArithmetic == Arithmetic::bits8, Byte, std::int16_t>;
  constexpr Index kPacking = packing_of(kArithmetic);
  struct Room {
    std::vector<float> values;
    std::vector<Scale> scales;
    std::vector<const float*> starts;
  };
  thread_local Room own;
  Room& room = own;
  const auto fit = [](auto& vector, Index size) {
    if (std::ssize(vector) < size) vector.resize(size);
    return vector.data();
  };
  const Index size = frames.runs * frames.run_length / kPacking;
  float* values = fit(room.values, frames.count * size);
  Scale* scales = fit(room.scales, frames.count * cells.count);
  const float** starts = fit(room.starts, frames.count * cells.count);

  for (Index f = 0; f < frames.count; ++f)
    std::fill_n(scales + f * cells.count, cells.count, scale_of<kArithmetic>(frames, f));
  for (Index f = 0; f < frames.count; ++f, values += size) {
    for (Index c = 0; c < cells.count; ++c)
      starts[f * cells.count + c] = values + c * cells.stride / kPacking;
    auto* to = reinterpret_cast<Integer*>(values);
    const float factor = 1 / scales[f * cells.count].unit;
    const float zero = scales[f * cells.count].zero;
    for_each_stretch(frames, f, [&](auto lanes, const float* from, Index place) HWY_ATTR {
      const hn::Rebind<Integer, decltype(lanes)> narrow;
      const auto scaled = hn::MulAdd(hn::LoadU(lanes, from), hn::Set(lanes, factor), hn::Set(lanes, zero));
      hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(scaled)), narrow, to + place);
    });
  }
  return {.starts = starts,
          .count = frames.count * cells.count,
          .runs = frames.runs,
          .run_length = cells.length / kPacking,
          .run_stride = frames.run_length / kPacking,
          .scales = scales};
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
