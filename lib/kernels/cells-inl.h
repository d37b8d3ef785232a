// Walking a convolution's output. Included once for each instruction set.
#if defined(SED_KERNELS_CELLS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_CELLS_INL_H
#undef SED_KERNELS_CELLS_INL_H
#else
#define SED_KERNELS_CELLS_INL_H
#endif

#include "kernels/multiply-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

// A block's inputs stay in the cache while every panel of weights passes over them.
constexpr Index kBlockRows = 16 * kTileRows;

/// Calls `visit` with the first input value under the kernel, for each output frame in order.
template <typename Visit>
HWY_INLINE void for_each_row(const float* input, const Geometry& g, Visit visit) {
  const Index frames = g.out_frames();
  for (Index item = 0; item < g.batch; ++item) {
    for (Index frame = 0; frame < frames; ++frame)
      visit(input + (item * g.frames + frame * g.stride_frames) * g.bands * g.channels);
  }
}

/// The same for each output cell.
template <typename Visit>
HWY_INLINE void for_each_cell(const float* input, const Geometry& g, Visit visit) {
  const Index bands = g.out_bands();
  for_each_row(input, g, [&](const float* row) HWY_ATTR {
    for (Index band = 0; band < bands; ++band) visit(row + band * g.stride_bands * g.channels);
  });
}

/// Calls `visit` with the cells as the rows of a product, a block at a time.
template <typename Visit>
HWY_INLINE void for_each_block(const float* input, const Geometry& g, Visit visit, Index most = kBlockRows) {
  std::array<const float*, kBlockRows> starts{};
  Rows rows{starts.data(), 0, g.kernel_frames, g.kernel_bands * g.channels,
            g.dilation * g.bands * g.channels};
  for_each_cell(input, g, [&](const float* cell) HWY_ATTR {
    starts[rows.count++] = cell;
    if (rows.count < most) return;
    visit(rows);
    rows.count = 0;
  });
  if (rows.count > 0) visit(rows);
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
