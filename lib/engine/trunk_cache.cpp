#include "engine/trunk_cache.h"

#include <ATen/ops/cat.h>

#include <cstring>

namespace sed {
namespace {

std::vector<at::Tensor> unpack(const at::Tensor& rows, std::span<const std::int64_t> layout) {
  std::vector<at::Tensor> slots;
  for (std::int64_t offset = 0; !layout.empty(); layout = layout.subspan(3)) {
    at::Tensor& slot = slots.emplace_back();
    if (layout[0] < 0) continue;
    const std::int64_t frame = layout[1] * layout[2];
    slot = rows.as_strided({rows.size(0), layout[0], layout[1], layout[2]},
                           {rows.size(1), frame, layout[2], 1}, offset);
    offset += layout[0] * frame;
  }
  return slots;
}

/// Like to.narrow(1, at, n).copy_(from[item]), where both are dense behind their first axis. On the CPU it
/// spares LibTorch's set-up, which costs more than the copy.
void copy_item(const at::Tensor& from, std::int64_t item, const at::Tensor& to, std::int64_t offset) {
  const std::int64_t count = from.numel() / from.size(0);
  if (count == 0) return;
  if (to.is_cpu() && from.stride(-1) == 1 && from.stride(1) * from.size(1) == count) {
    std::memmove(to.mutable_data_ptr<float>() + offset, from.const_data_ptr<float>() + item * from.stride(0),
                 count * sizeof(float));
  } else {
    to.view(-1).narrow(0, offset, count).view_as(from[item]).copy_(from[item]);
  }
}

}  // namespace

std::int64_t TrunkCache::advance(const nets::Sequence& trunk, std::span<TrunkCache* const> caches,
                                 const at::Tensor& input, std::span<const std::int64_t> keep_from) {
  std::vector<at::Tensor> slots;
  if (!caches.front()->layout_.empty()) {
    std::vector<at::Tensor> rows;
    for (const TrunkCache* cache : caches) rows.push_back(cache->pending_);
    slots = unpack(rows.size() == 1 ? rows.front() : at::cat(rows), caches.front()->layout_);
  }

  nets::Pass pass{.pending = &slots};
  const nets::Frames output = trunk.forward({input, input.size(1)}, pass);

  std::vector<std::int64_t> layout;
  std::int64_t size = 0;
  for (const at::Tensor& slot : slots) {
    const std::array<std::int64_t, 4> undefined{0, -1, 0, 0};
    const at::IntArrayRef shape = slot.defined() ? slot.sizes() : undefined;
    layout.insert(layout.end(), shape.begin() + 1, shape.end());
    size += shape[1] * shape[2] * shape[3];
  }
  for (std::int64_t i = 0; TrunkCache * cache : caches) {
    cache->pending_ = input.new_empty({1, size});
    for (std::int64_t offset = 0; const at::Tensor& slot : slots) {
      if (!slot.defined()) continue;
      copy_item(slot, i, cache->pending_, offset);
      offset += slot.numel() / slot.size(0);
    }
    cache->layout_ = layout;
    cache->store(output, i, keep_from[i]);
    ++i;
  }
  return pass.multiply_adds;
}

void TrunkCache::store(const nets::Frames& output, std::int64_t item, std::int64_t keep_from) {
  const at::Tensor& x = output.values;
  const std::int64_t frame = x.size(2) * x.size(3);
  end_ = settled_ + x.size(1);
  begin_ = std::min(keep_from, end_);
  if (!frames_.defined() || end_ - origin_ > frames_.size(1)) {
    // Room to spare, so that the window moves only now and then.
    const std::int64_t first = std::min(begin_, settled_);
    const at::Tensor moved = x.new_empty({1, (end_ - first) * 5 / 4, x.size(2), x.size(3)});
    if (first < settled_) copy_item(frames_.narrow(1, first - origin_, settled_ - first), 0, moved, 0);
    frames_ = moved;
    origin_ = first;
  }
  copy_item(x, item, frames_, (settled_ - origin_) * frame);
  settled_ += output.settled;
}

}  // namespace sed
