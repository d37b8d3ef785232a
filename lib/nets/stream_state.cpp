#include "nets/stream_state.h"

#include <ATen/ops/cat.h>

#include "nets/floats.h"

namespace sed::nets {

StreamState::StreamState(Layout layout, std::span<Memory* const> streams)
    : layout_(std::move(layout)), streams_(streams) {}

StreamState::StreamState(Layout layout, const at::Tensor& rows) : layout_(std::move(layout)) {
  for (std::int64_t offset = 0; const Shape& shape : layout_) {
    batches_.push_back(
        rows.narrow(1, offset, shape.size()).view({rows.size(0), shape.frames, shape.bands, shape.channels}));
    offset += shape.size();
  }
}

at::Tensor StreamState::rows() const {
  std::vector<at::Tensor> parts;
  for (const at::Tensor& batch : batches_) {
    if (batch.defined()) parts.push_back(batch.flatten(1).to(at::kFloat));
  }
  return parts.empty() ? at::Tensor() : at::cat(parts, 1);
}

void StreamState::begin_call(bool more_follows) {
  next_slot_ = 0;
  more_follows_ = more_follows;
}

std::size_t StreamState::take_slot() {
  if (next_slot_ == layout_.size()) {
    layout_.emplace_back();
    if (streams_.empty()) batches_.emplace_back();
    for (Memory* memory : streams_) memory->emplace_back();
  }
  return next_slot_++;
}

std::optional<std::int64_t> StreamState::frames_in(std::size_t slot) const {
  return layout_[slot] != Shape() ? std::optional(layout_[slot].frames) : std::nullopt;
}

at::Tensor StreamState::recall(std::size_t slot) const {
  if (!frames_in(slot)) return {};
  if (streams_.empty()) return batches_[slot];
  const auto [frames, bands, channels] = layout_[slot];
  at::Tensor batch = empty_floats({std::ssize(streams_), frames, bands, channels});
  for (auto* to = batch.mutable_data_ptr<float>(); const Memory* memory : streams_)
    to = std::ranges::copy((*memory)[slot], to).out;
  return batch;
}

void StreamState::keep(std::size_t slot, const at::Tensor& x, std::int64_t first, std::int64_t end) {
  const Shape shape = layout_[slot] = {std::max<std::int64_t>(0, end - first), x.size(2), x.size(3)};
  first = std::min(first, end);
  if (streams_.empty()) {
    batches_[slot] = x.slice(1, first, end);
    return;
  }
  const at::Tensor dense = dense_floats(x);
  const std::int64_t frame = shape.bands * shape.channels;
  for (const auto* from = dense.const_data_ptr<float>(); Memory* memory : streams_) {
    (*memory)[slot].assign(from + first * frame, from + end * frame);
    from += x.size(1) * frame;
  }
}

}  // namespace sed::nets
