#pragma once

// Tensors for our own kernels. On a hop's few frames, and with cold caches, LibTorch's dispatcher and
// allocator would cost more than a layer.

#include <ATen/core/Tensor.h>

namespace sed::nets {

/// For what is dropped within a pass: the memory is kept for this thread's next tensor of about that size.
at::Tensor empty_floats(at::IntArrayRef sizes);

inline at::Tensor dense_floats(const at::Tensor& x) {
  return (x.scalar_type() == at::kFloat ? x : x.to(at::kFloat)).contiguous();
}

}  // namespace sed::nets
