// Layers that treat each frame alone.

#include <ATen/TensorOperators.h>
#include <ATen/ops/addcmul.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/relu6.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>

#include "common/fail.h"
#include "nets/building.h"
#include "nets/network.h"

namespace sed::nets {
namespace {

class RepeatFrames final : public Layer {
 public:
  explicit RepeatFrames(int times) : times_(times) {}

  Frames forward(Frames input, Pass& /*pass*/) const override {
    return {input.values.repeat_interleave(times_, 1), input.settled * times_};
  }

 private:
  int times_;
};

class MarkEmbedding final : public Layer {
 public:
  Frames forward(Frames input, Pass& pass) const override {
    pass.out.embedding = input.values;
    pass.out.settled_embedding += input.settled;
    return input;
  }
};

at::Tensor take(Statistic statistic, const at::Tensor& x, int axis) {
  if (statistic == Statistic::max) return x.amax(axis, true);
  return statistic == Statistic::mean ? x.mean(axis, true) : x.sum(axis, true);
}

}  // namespace

at::Tensor activate(const at::Tensor& x, Activation activation) {
  switch (activation) {
    case Activation::relu:
      return x.relu();
    case Activation::relu6:
      return at::relu6(x);
    case Activation::leaky_relu:
      return at::leaky_relu(x, 0.1);
    case Activation::sigmoid:
      return x.to(at::kFloat).sigmoid();
    case Activation::silu:
      return at::silu(x);
    case Activation::gelu:
      return at::gelu(x);
    case Activation::none:
      break;
  }
  return x;
}

void Builder::activation(Activation activation) {
  add_stateless([activation, use_kernels = own_->use_kernels()](const at::Tensor& x, Pass& /*pass*/) {
    if (!use_kernels) return activate(x, activation);
    at::Tensor y = empty_floats(x.sizes());
    kernels::activate(x.contiguous().const_data_ptr<float>(), x.numel(), activation,
                      y.mutable_data_ptr<float>());
    return y;
  });
}

void Builder::dropout(double probability) {
  if (!own_->trainable() || probability == 0) return;
  add_stateless([kept = 1 - probability](const at::Tensor& x, Pass& pass) {
    if (pass.training == nullptr) return x;
    return x * at::empty_like(x).bernoulli_(kept, pass.training->generator).div_(kept);
  });
}

void Builder::affine(const at::Tensor& factor, const at::Tensor& offset) {
  if (!own_->use_kernels())
    return add_stateless([=](const at::Tensor& x, Pass& /*pass*/) { return at::addcmul(offset, x, factor); });
  // A depthwise convolution of one tap, whose channels are all of a frame's values.
  const auto for_frame = [&](const at::Tensor& x) { return x.expand({bands_, channels_}).contiguous(); };
  add_stateless(
      [factors = for_frame(factor), offsets = for_frame(offset)](const at::Tensor& x, Pass& /*pass*/) {
        at::Tensor y = empty_floats(x.sizes());
        kernels::convolve_depthwise(x.contiguous().const_data_ptr<float>(),
                                    {.frames = x.numel() / factors.numel(), .channels = factors.numel()},
                                    factors.const_data_ptr<float>(), offsets.const_data_ptr<float>(),
                                    Activation::none, y.mutable_data_ptr<float>());
        return y;
      });
}

void Builder::scale(float factor, float offset) {
  affine(at::tensor(factor).to(own_->device()), at::tensor(offset).to(own_->device()));
}

void Builder::layer_norm(const std::string& name, double epsilon) {
  add_stateless([weight = weights_->get(name + ".weight", {channels_}, Start::ones),
                 bias = weights_->get(name + ".bias", {channels_}, Start::zeros),
                 epsilon](const at::Tensor& x, Pass& /*pass*/) {
    return at::layer_norm(x.to(at::kFloat), weight.sizes(), weight, bias, epsilon);
  });
}

void Builder::reshape(int bands, int channels) {
  add_stateless([=](const at::Tensor& x, Pass& /*pass*/) {
    return x.reshape({x.size(0), x.size(1), bands, channels});
  });
  bands_ = bands;
  channels_ = channels;
}

void Builder::reduce(Axis axis, const std::vector<Statistic>& statistics) {
  if (axis == Axis::frames) start_head();
  add_stateless([axis = static_cast<int>(axis), statistics](const at::Tensor& x, Pass& /*pass*/) {
    std::vector<at::Tensor> parts;
    for (const Statistic statistic : statistics) parts.push_back(take(statistic, x, axis));
    return parts.size() == 1 ? parts.front() : at::cat(parts, axis);
  });
  if (axis == Axis::bands) bands_ = static_cast<int>(statistics.size());
  if (axis == Axis::channels) channels_ = static_cast<int>(statistics.size());
}

void Builder::repeat_frames(int times) {
  add(std::make_unique<RepeatFrames>(times));
  stride_ /= times;
}

void Builder::highest_of(const std::vector<std::vector<int>>& groups) {
  std::size_t widest = 0;
  for (const std::vector<int>& group : groups) widest = std::max(widest, group.size());
  std::vector<std::int64_t> members;
  for (const std::vector<int>& group : groups) {
    if (group.empty()) fail("A group of outputs is empty.");
    for (std::size_t i = 0; i < widest; ++i) members.push_back(group[i % group.size()]);
  }
  add_stateless([index = at::tensor(members).to(weights_->device()),
                 widest = static_cast<std::int64_t>(widest)](const at::Tensor& x, Pass& /*pass*/) {
    return x.index_select(3, index).unflatten(3, {index.numel() / widest, widest}).amax(4);
  });
  channels_ = static_cast<int>(groups.size());
}

void Builder::mark_embedding() {
  network_->embedding_stride_ = stride_;
  network_->embedding_channels_ = channels_;
  network_->embedding_in_trunk_ = !in_head_;
  add(std::make_unique<MarkEmbedding>());
}

}  // namespace sed::nets
