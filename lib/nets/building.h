#pragma once

// What the files that implement Builder's layers share.

#include "nets/builder.h"
#include "nets/floats.h"
#include "nets/layer.h"
#include "nets/weights.h"

namespace sed::nets {

using Start = Weights::Start;

template <typename Function>
void Builder::add_stateless(Function function) {
  add(std::make_unique<Stateless>(std::move(function)));
}

at::Tensor activate(const at::Tensor& x, Activation activation);

/// LibTorch's convolutions take [batch][channel][frame][band]. These are views, in its channels-last format.
inline at::Tensor channels_first(const at::Tensor& x) { return x.permute({0, 3, 1, 2}); }
inline at::Tensor channels_last(const at::Tensor& x) { return x.permute({0, 2, 3, 1}); }

}  // namespace sed::nets
