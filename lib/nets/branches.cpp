#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <list>

#include "nets/building.h"
#include "nets/stream_state.h"

namespace sed::nets {
namespace {

/// On a hop's few frames, and with cold caches, LibTorch's set-up costs many times the sum.
at::Tensor plain_sum(const at::Tensor& a, const at::Tensor& b) {
  TORCH_CHECK(a.sizes() == b.sizes(), "The branches of a sum differ in shape.");
  at::Tensor sum = empty_floats(a.sizes());
  const at::Tensor dense = a.contiguous();
  const auto* first = dense.const_data_ptr<float>();
  std::transform(first, first + sum.numel(), b.contiguous().const_data_ptr<float>(),
                 sum.mutable_data_ptr<float>(), std::plus());
  return sum;
}

/// Branches settle their frames at different times, so each keeps those for which another is not yet ready.
class Branches final : public Layer {
 public:
  Branches(Combine combine, bool use_kernels) : combine_(combine), use_kernels_(use_kernels) {}

  Sequence& add_branch() { return branches_.emplace_back(); }

  Frames forward(Frames input, Pass& pass) const override {
    std::vector<Frames> outputs;
    for (const Sequence& branch : branches_) outputs.push_back(branch.forward(input, pass));
    const std::int64_t settled = pass.stream != nullptr ? align(outputs, *pass.stream) : 0;

    // A gate that sums up a head's whole window has one frame, which stands for all.
    const bool spreads = pass.stream == nullptr && combine_ == Combine::multiply;
    std::int64_t length = outputs.front().values.size(1);
    for (const Frames& output : outputs) length = spreads ? length : std::min(length, output.values.size(1));
    std::vector<at::Tensor> parts;
    for (const Frames& output : outputs) {
      parts.push_back(output.values.size(1) > length ? output.values.slice(1, 0, length) : output.values);
    }

    if (combine_ == Combine::concatenate) return {at::cat(parts, 3), settled};
    if (combine_ == Combine::multiply) return {parts[0] * parts[1], settled};
    return {use_kernels_ ? plain_sum(parts[0], parts[1]) : parts[0] + parts[1], settled};
  }

 private:
  /// Puts each branch's waiting frames before its output. Returns how many frames are settled in all of them.
  static std::int64_t align(std::vector<Frames>& outputs, StreamState& stream) {
    std::vector<std::size_t> slots;
    for (Frames& output : outputs) {
      const std::size_t slot = slots.emplace_back(stream.take_slot());
      if (const std::int64_t waiting = stream.frames_in(slot).value_or(0); waiting > 0)
        output = {at::cat({stream.recall(slot), output.values}, 1), waiting + output.settled};
    }
    const std::int64_t settled = std::ranges::min_element(outputs, {}, &Frames::settled)->settled;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      stream.keep(slots[i], outputs[i].values, settled, outputs[i].settled);
    return settled;
  }

  Combine combine_;
  bool use_kernels_;
  std::list<Sequence> branches_;
};

}  // namespace

void Builder::branches(Combine combine, const std::vector<Branch>& branches) {
  auto layer = std::make_unique<Branches>(combine, own_->use_kernels());
  std::vector<Builder> ends;
  for (const Branch& branch : branches) {
    Builder& builder = ends.emplace_back(*this);
    builder.sequence_ = &layer->add_branch();
    builder.in_branch_ = true;
    if (branch) branch(builder);
  }
  add(std::move(layer));
  bands_ = ends.front().bands_;
  stride_ = ends.front().stride_;
  channels_ = ends.front().channels_;
  for (std::size_t i = 1; combine == Combine::concatenate && i < ends.size(); ++i)
    channels_ += ends[i].channels_;
}

}  // namespace sed::nets
