#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/gru.h>

#include "common/fail.h"
#include "nets/building.h"
#include "nets/network.h"
#include "nets/stream_state.h"

namespace sed::nets {
namespace {

/// The recurrence of one direction. Its input is already projected onto the three gates.
class Direction {
 public:
  Direction(Weights& weights, const std::string& name, int size, Arithmetic arithmetic)
      : weight_(weights.get(name + ".weight", {3L * size, size}, Start::uniform)),
        bias_(weights.get(name + ".bias", {3L * size}, Start::uniform, size)) {
    if (size % kernels::PackedMatrix::kPanel != 0)
      fail("A GRU's size must be a multiple of {}, not {}.", kernels::PackedMatrix::kPanel, size);
    if (weights.use_kernels())
      packed_.emplace(weight_.const_data_ptr<float>(), bias_.const_data_ptr<float>(), 3 * size, size,
                      arithmetic);
  }

  const std::optional<kernels::PackedMatrix>& packed() const { return packed_; }

  /// [batch][step][3 * size] to [batch][step][size]. LibTorch's GRU, which is cuDNN's on a GPU, insists on
  /// projecting its input, so it gets the identity. cuDNN wants all four tensors in one piece of memory.
  at::Tensor run_with_torch(const at::Tensor& projections, const at::Tensor& state = {}) const {
    const std::int64_t size = weight_.size(1);
    const at::Tensor flat = at::cat({at::eye(3 * size, weight_.options()).flatten(), weight_.flatten(),
                                     bias_.new_zeros({3 * size}), bias_});
    const auto parts = flat.split_with_sizes({9 * size * size, 3 * size * size, 3 * size, 3 * size});
    const at::Tensor start = state.defined() ? state.reshape({1, -1, size}).to(at::kFloat).contiguous()
                                             : weight_.new_zeros({1, projections.size(0), size});
    const std::vector<at::Tensor> parameters{parts[0].view({3 * size, -1}), parts[1].view_as(weight_),
                                             parts[2], parts[3]};
    return std::get<0>(
        at::gru(projections, start, parameters, true, 1, 0, flat.requires_grad(), false, true));
  }

 private:
  at::Tensor weight_, bias_;
  std::optional<kernels::PackedMatrix> packed_;
};

/// The forward direction as a layer of a causal trunk. Its output replaces the first channels of its input,
/// whose second half is the backward direction's.
class CarriedDirection final : public Layer {
 public:
  CarriedDirection(Direction direction, int size) : direction_(std::move(direction)), size_(size) {}

  Frames forward(Frames input, Pass& pass) const override {
    const std::size_t slot = pass.stream != nullptr ? pass.stream->take_slot() : 0;
    const at::Tensor last = pass.stream != nullptr ? pass.stream->recall(slot) : at::Tensor();
    const std::int64_t batch = input.values.size(0);
    const std::int64_t steps = input.values.size(1);
    if (steps == 0) return input;
    pass.out.multiply_adds += batch * steps * 3 * size_ * size_;
    if (direction_.packed()) {
      const std::int64_t step = 6 * size_;
      auto* values = input.values.mutable_data_ptr<float>();
      std::vector<const float*> items;
      for (std::int64_t i = 0; i < batch; ++i) items.push_back(values + i * steps * step);
      kernels::run_gru({.steps = steps,
                        .projections = items,
                        .projection_step_stride = step,
                        .output = values,
                        .output_batch_stride = steps * step,
                        .output_step_stride = step,
                        .start = last.defined() ? last.const_data_ptr<float>() : nullptr,
                        .start_batch_stride = step},
                       *direction_.packed());
    } else {
      const at::Tensor x = input.values.to(at::kFloat);
      const at::Tensor y = direction_.run_with_torch(x.squeeze(2).slice(2, 0, 3 * size_),
                                                     last.defined() ? last.slice(3, 0, size_) : last);
      input.values = at::cat({y.unsqueeze(2), x.slice(3, size_)}, 3);
    }
    if (pass.stream != nullptr) pass.stream->keep(slot, input.values, steps - 1, steps);
    return input;
  }

 private:
  Direction direction_;
  std::int64_t size_;
};

class BidirectionalGru final : public Layer {
 public:
  /// Without `forward`, a CarriedDirection has run before.
  BidirectionalGru(std::optional<Direction> forward, Direction backward, int size, Samples stride, bool last)
      : forward_(std::move(forward)),
        backward_(std::move(backward)),
        size_(size),
        stride_(stride),
        last_(last) {}

  Frames forward_parts(at::TensorList parts, Pass& pass) const override {
    return backward_.packed() ? Frames{run_with_kernel(parts, pass)} : Layer::forward_parts(parts, pass);
  }

  Frames forward(Frames input, Pass& pass) const override {
    if (backward_.packed()) return {run_with_kernel({input.values}, pass)};
    const at::Tensor& x = input.values;
    const std::int64_t skipped = plan(x.size(0), x.size(1), pass);
    const auto halves = x.squeeze(2).to(at::kFloat).chunk(2, 2);
    const Samples horizon = pass.training != nullptr ? pass.training->horizon : 0;
    const at::Tensor ahead =
        (forward_ ? forward_->run_with_torch(halves[0]) : halves[0].slice(2, 0, size_)).slice(1, skipped);
    const at::Tensor back = run_backward(halves[1].slice(1, skipped), units_covering(horizon, stride_));
    return {at::cat({ahead, back}, 2).unsqueeze(2)};
  }

 private:
  /// Returns how many first steps nobody wants.
  std::int64_t plan(std::int64_t batch, std::int64_t steps, Pass& pass) const {
    const std::int64_t skipped =
        last_ ? std::clamp<std::int64_t>(pass.wanted_from / stride_, 0, steps - 1) : 0;
    if (last_) pass.out.skipped = skipped * stride_;
    pass.out.multiply_adds += batch * ((forward_ ? 2 : 1) * steps - skipped) * 3 * size_ * size_;
    return skipped;
  }

  /// Starts afresh every `horizon` steps, counted from the end; 0: never.
  at::Tensor run_backward(const at::Tensor& projections, std::int64_t horizon) const {
    const std::int64_t steps = projections.size(1);
    const std::int64_t piece = horizon > 0 ? std::min(horizon, steps) : steps;
    const std::int64_t padded = units_covering(steps, piece) * piece;
    const at::Tensor pieces =
        at::constant_pad_nd(projections.flip(1), {0, 0, 0, padded - steps}).reshape({-1, piece, 3 * size_});
    return backward_.run_with_torch(pieces).reshape({-1, padded, size_}).slice(1, 0, steps).flip(1);
  }

  at::Tensor run_with_kernel(at::TensorList parts, Pass& pass) const {
    const std::int64_t steps = parts.front().size(1);
    const std::int64_t in_step = 6 * size_;
    const std::int64_t out_step = 2 * size_;
    std::vector<at::Tensor> dense;
    std::vector<const float*> items;
    for (const at::Tensor& part : parts) {
      const auto* first = dense.emplace_back(part.contiguous()).const_data_ptr<float>();
      for (std::int64_t i = 0; i < part.size(0); ++i) items.push_back(first + i * steps * in_step);
    }
    const std::int64_t skipped = plan(std::ssize(items), steps, pass);
    const std::int64_t wanted = steps - skipped;
    at::Tensor y = empty_floats({std::ssize(items), wanted, 1, out_step});
    auto* out = y.mutable_data_ptr<float>();
    const std::int64_t out_item = wanted * out_step;
    if (forward_) {
      kernels::run_gru({.steps = steps,
                        .projections = items,
                        .projection_step_stride = in_step,
                        .silent_steps = skipped,
                        .output = out,
                        .output_batch_stride = out_item,
                        .output_step_stride = out_step},
                       *forward_->packed());
    } else {
      for (std::int64_t i = 0; i < std::ssize(items) * wanted; ++i)
        std::copy_n(items[i / wanted] + (skipped + i % wanted) * in_step, size_, out + i * out_step);
    }
    kernels::run_gru({.steps = wanted,
                      .projections = items,
                      .projection_offset = steps * in_step - 3 * size_,
                      .projection_step_stride = -in_step,
                      .output = out + out_item - size_,
                      .output_batch_stride = out_item,
                      .output_step_stride = -out_step},
                     *backward_.packed());
    return y;
  }

  std::optional<Direction> forward_;
  Direction backward_;
  std::int64_t size_;
  Samples stride_;
  bool last_;
};

}  // namespace

void Builder::bidirectional_gru(const std::string& name, int size, int layers, bool last) {
  if (bands_ > 1) flatten();
  for (int layer = 0; layer < layers; ++layer) {
    const std::string prefix = std::format("{}.{}", name, layer);
    linear(prefix + ".input", 6 * size);  // in the first layer this ends the trunk
    start_head();
    Direction forward(*weights_, prefix + ".forward", size, arithmetic());
    add(std::make_unique<BidirectionalGru>(std::move(forward),
                                           Direction(*weights_, prefix + ".backward", size, arithmetic()),
                                           size, stride_, last && layer == layers - 1));
    channels_ = 2 * size;
  }
}

void Builder::carried_gru(const std::string& name, int size) {
  linear(name + ".0.input", 6 * size);
  Sequence* trunk = sequence_;
  start_head();
  trunk->add(std::make_unique<CarriedDirection>(Direction(*weights_, name + ".0.forward", size, arithmetic()),
                                                size));
  add(std::make_unique<BidirectionalGru>(
      std::nullopt, Direction(*weights_, name + ".0.backward", size, arithmetic()), size, stride_, true));
  channels_ = 2 * size;
  network_->head_looks_back_ = false;
}

}  // namespace sed::nets
