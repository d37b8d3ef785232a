#include <algorithm>
#include <new>

#include "kernels/kernels.h"

namespace sed::kernels {

PackedMatrix::PackedMatrix(const float* weights, const float* bias, Index columns, Index depth)
    : columns_(columns), depth_(depth) {
  const Index panel_size = (1 + depth) * kPanel;
  const Index size = (columns + kPanel - 1) / kPanel * panel_size;
  data_ = hwy::AllocateAligned<float>(size);
  if (!data_) throw std::bad_alloc();
  std::fill_n(data_.get(), size, 0.0F);
  for (Index column = 0; column < columns; ++column) {
    float* packed = data_.get() + column / kPanel * panel_size + column % kPanel;
    if (bias != nullptr) *packed = bias[column];
    for (Index k = 0; k < depth; ++k) packed[(1 + k) * kPanel] = weights[column * depth + k];
  }
}

}  // namespace sed::kernels
