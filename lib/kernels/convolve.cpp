#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolve.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

template <Arithmetic kArithmetic>
void convolve_rounded(const float* input, const Geometry& g, const PackedMatrix& weights,
                      Activation activation, float* output) {
  const Cells cells{g.out_bands(), g.kernel_bands * g.channels, g.stride_bands * g.channels};
  Geometry whole_frames = g;
  whole_frames.kernel_bands = g.bands;
  const auto visit = [&](const Rows& frames) HWY_ATTR {
    multiply<kArithmetic>(round_frames<kArithmetic>(frames, cells), weights, activation, output);
    output += frames.count * cells.count * weights.columns();
  };
  for_each_block(input, whole_frames, visit, std::max<Index>(1, kBlockRows / cells.count));
}

void convolve_simd(const float* input, const Geometry& g, const PackedMatrix& weights, Activation activation,
                   float* output) {
  if (weights.arithmetic() == Arithmetic::bits8)
    return convolve_rounded<Arithmetic::bits8>(input, g, weights, activation, output);
  if (weights.arithmetic() == Arithmetic::bits16)
    return convolve_rounded<Arithmetic::bits16>(input, g, weights, activation, output);
  for_each_block(input, g, [&](const Rows& rows) HWY_ATTR {
    multiply<Arithmetic::floats>(rows, weights, activation, output);
    output += rows.count * weights.columns();
  });
}

/// kVectors vectors of one cell's channels; several, so that their sums do not wait for each other.
template <Index kVectors, typename Lanes>
HWY_INLINE void sum_taps(Lanes lanes, const float* cell, const Geometry& g, const float* weights,
                         const float* bias, float* output) {
  constexpr Index kWidth = hn::MaxLanes(Lanes());
  hn::Vec<Lanes> sums[kVectors];  // NOLINT(modernize-avoid-c-arrays)
  for (Index v = 0; v < kVectors; ++v) sums[v] = hn::LoadU(lanes, bias + v * kWidth);
  for (Index frame = 0; frame < g.kernel_frames; ++frame) {
    const float* tap = cell + frame * g.dilation * g.bands * g.channels;
    for (Index band = 0; band < g.kernel_bands; ++band, tap += g.channels, weights += g.channels) {
      for (Index v = 0; v < kVectors; ++v) {
        sums[v] =
            hn::MulAdd(hn::LoadU(lanes, tap + v * kWidth), hn::LoadU(lanes, weights + v * kWidth), sums[v]);
      }
    }
  }
  for (Index v = 0; v < kVectors; ++v) hn::StoreU(sums[v], lanes, output + v * kWidth);
}

/// One frame of output from the usual 3x3 kernel, whose weights fit in registers.
HWY_INLINE void sum_nine_taps(const float* row, const Geometry& g, const float* weights, const float* bias,
                              Bounds bounds, float* output) {
  const Index channels = g.channels;
  const Index bands = g.out_bands();
  const Index frame_stride = g.dilation * g.bands * channels;
  const Index cell_stride = g.stride_bands * channels;
  for (Index c = 0; c < channels; c += kLanes) {
    Vector taps[9];  // NOLINT(modernize-avoid-c-arrays)
    HWY_UNROLL(9)
    for (Index i = 0; i < 9; ++i) taps[i] = load(weights + i * channels + c);
    for (Index band = 0; band < bands; ++band) {
      const float* cell = row + band * cell_stride + c;
      Vector sum = load(bias + c);
      HWY_UNROLL(9)
      for (Index i = 0; i < 9; ++i)
        sum = hn::MulAdd(load(cell + i / 3 * frame_stride + i % 3 * channels), taps[i], sum);
      store(bounds(sum), output + band * channels + c);
    }
  }
}

void convolve_depthwise_simd(const float* input, const Geometry& g, const float* weights, const float* bias,
                             Activation activation, float* output) {
  if (g.kernel_frames == 3 && g.kernel_bands == 3 && g.channels % kLanes == 0) {
    const Bounds bounds(activation);
    const Index row_size = g.out_bands() * g.channels;
    return for_each_row(input, g, [&](const float* row) HWY_ATTR {
      sum_nine_taps(row, g, weights, bias, bounds, output);
      if (!bounds.whole) activate_simd(output, row_size, activation, output);
      output += row_size;
    });
  }
  for_each_cell(input, g, [&](const float* cell) HWY_ATTR {
    Index c = 0;
    for (; c + 4 * kLanes <= g.channels; c += 4 * kLanes) {
      sum_taps<4>(Tag(), cell + c, g, weights + c, bias + c, output + c);
    }
    for (; c + kLanes <= g.channels; c += kLanes)
      sum_taps<1>(Tag(), cell + c, g, weights + c, bias + c, output + c);
    for (; c < g.channels; ++c) {
      sum_taps<1>(hn::CappedTag<float, 1>(), cell + c, g, weights + c, bias + c, output + c);
    }
    activate_simd(output, g.channels, activation, output);
    output += g.channels;
  });
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sed::kernels {

HWY_EXPORT(activate_simd);
HWY_EXPORT(convolve_simd);
HWY_EXPORT(convolve_depthwise_simd);

void activate(const float* input, Index count, Activation activation, float* output) {
  HWY_DYNAMIC_DISPATCH(activate_simd)(input, count, activation, output);
}

void convolve(const float* input, const Geometry& geometry, const PackedMatrix& weights,
              Activation activation, float* output) {
  HWY_DYNAMIC_DISPATCH(convolve_simd)(input, geometry, weights, activation, output);
}

void convolve_depthwise(const float* input, const Geometry& geometry, const float* weights, const float* bias,
                        Activation activation, float* output) {
  HWY_DYNAMIC_DISPATCH(convolve_depthwise_simd)(input, geometry, weights, bias, activation, output);
}

}  // namespace sed::kernels
#endif
