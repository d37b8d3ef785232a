// Winograd's F(4, 3) along the bands, with the points 0, 1, -1, 2, -2 and infinity. Time is left alone, so
// streaming is as for any convolution.

#include <array>

#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/winograd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cells-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

constexpr Index kPoints = WinogradKernel::kPoints;
using Mix = std::array<float, kPoints>;

constexpr std::array<Mix, kPoints> kPointsFromInputs{{{4, 0, -5, 0, 1, 0},
                                                      {0, -4, -4, 1, 1, 0},
                                                      {0, 4, -4, -1, 1, 0},
                                                      {0, -2, -1, 2, 1, 0},
                                                      {0, 2, -1, -2, 1, 0},
                                                      {0, 4, 0, -5, 0, 1}}};
constexpr std::array<Mix, WinogradKernel::kBands> kOutputsFromPoints{
    {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}}};

/// A weighted sum of six stretches of `count` values, `stride` apart.
HWY_INLINE void mix(const Mix shares, const float* from, Index stride, Index count, float* to) {
  for (Index k = 0; k < count; k += kLanes) {
    Vector sum = load(from + k) * splat(shares[0]);
    HWY_UNROLL(5)
    for (Index i = 1; i < kPoints; ++i) sum = hn::MulAdd(load(from + i * stride + k), splat(shares[i]), sum);
    store(sum, to + k);
  }
}

void convolve_winograd_simd(const float* input, Geometry g, const WinogradKernel& kernel,
                            Activation activation, float* output) {
  g.kernel_bands = kPoints;
  g.stride_bands = WinogradKernel::kBands;
  const Index depth = kernel.points.front().depth();
  const Index columns = kernel.points.front().columns();
  const Index most = std::min(kBlockRows, g.batch * g.out_frames() * g.out_bands());
  const auto mixed = allocate<float>(most * depth);
  const auto products = allocate<float>(kPoints * most * columns);
  std::array<const float*, kBlockRows> starts{};
  for (Index r = 0; r < most; ++r) starts[r] = &mixed[r * depth];

  for_each_block(input, g, [&](const Rows& rows) HWY_ATTR {
    for (Index point = 0; point < kPoints; ++point) {
      for (Index r = 0; r < rows.count; ++r) {
        for (Index run = 0; run < rows.runs; ++run) {
          mix(kPointsFromInputs[point], rows.starts[r] + run * rows.run_stride, g.channels, g.channels,
              &mixed[r * depth + run * g.channels]);
        }
      }
      multiply<Arithmetic::floats>({starts.data(), rows.count, 1, depth, 0}, kernel.points[point],
                                   Activation::none, &products[point * most * columns]);
    }
    for (Index r = 0; r < rows.count; ++r) {
      for (const Mix& shares : kOutputsFromPoints) {
        mix(shares, &products[r * columns], most * columns, columns, output);
        activate_simd(output, columns, activation, output);
        output += columns;
      }
    }
  });
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sed::kernels {

bool WinogradKernel::pays_off(Index channels, Index columns, Index out_bands) {
  constexpr Index kPanel = PackedMatrix::kPanel;
  return channels % kPanel == 0 && columns % kPanel == 0 && columns >= 4 * kPanel && out_bands % kBands == 0;
}

WinogradKernel::WinogradKernel(const float* weights, const float* bias, Index columns, Index kernel_frames,
                               Index channels) {
  constexpr std::array<std::array<double, 3>, kPoints> kTwentyFourths{
      {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 24}}};
  for (const auto& [left, middle, right] : kTwentyFourths) {
    std::vector<float> mixed;
    for (Index run = 0; run < columns * kernel_frames; ++run) {
      for (const float* tap = weights + 3 * run * channels; tap < weights + (3 * run + 1) * channels; ++tap)
        mixed.push_back(
            static_cast<float>((left * tap[0] + middle * tap[channels] + right * tap[2 * channels]) / 24));
    }
    // The second point counts once in every output.
    points.emplace_back(mixed.data(), points.size() == 1 ? bias : nullptr, columns, kernel_frames * channels);
  }
}

HWY_EXPORT(convolve_winograd_simd);

void convolve(const float* input, const Geometry& geometry, const WinogradKernel& weights,
              Activation activation, float* output) {
  HWY_DYNAMIC_DISPATCH(convolve_winograd_simd)(input, geometry, weights, activation, output);
}

}  // namespace sed::kernels
#endif
