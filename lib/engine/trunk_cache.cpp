#include "engine/trunk_cache.h"

#include <ATen/ops/_foreach_copy.h>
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

/// On the CPU a long input goes through in pieces, so that the layers' outputs stay in the cache.
nets::Frames forward_in_pieces(const nets::Sequence& trunk, const at::Tensor& input, nets::Pass& pass) {
  constexpr std::int64_t kPieceFrames = 100;
  const std::int64_t count = input.is_cpu() && !trunk.empty() ? input.size(1) / kPieceFrames : 0;
  if (count < 2) return trunk.forward({input, input.size(1)}, pass);
  const std::vector<at::Tensor> pieces = input.tensor_split(count, 1);
  std::vector<at::Tensor> outputs;
  std::int64_t settled = 0;
  for (const at::Tensor& piece : pieces) {
    pass.stream->next_slot = 0;
    pass.stream->more_follows = &piece != &pieces.back();
    const nets::Frames output = trunk.forward({piece, piece.size(1)}, pass);
    outputs.push_back(output.values);
    settled += output.settled;
  }
  return {at::cat(outputs, 1), settled};
}

/// The tensors are the trunk's output, then the pieces of the new pending rows. The notes are the rows'
/// layout, then the count of settled frames.
Graphs::Outcome run_trunk(const nets::Sequence& trunk, std::span<const std::int64_t> layout,
                          const Graphs::Inputs& inputs, bool one_piece) {
  const at::Tensor& input = inputs[0].front();
  nets::StreamState stream;
  if (!layout.empty())
    stream.slots = unpack(inputs[1].size() == 1 ? inputs[1].front() : at::cat(inputs[1]), layout);
  nets::Pass pass{.stream = &stream};
  const nets::Frames output = forward_in_pieces(trunk, input, pass);

  Graphs::Outcome outcome{.tensors = {output.values}, .multiply_adds = pass.out.multiply_adds};
  for (const at::Tensor& slot : stream.slots) {
    const std::array<std::int64_t, 4> undefined{0, -1, 0, 0};
    const at::IntArrayRef shape = slot.defined() ? slot.sizes() : undefined;
    outcome.notes.insert(outcome.notes.end(), shape.begin() + 1, shape.end());
    if (slot.defined()) outcome.tensors.push_back(one_piece ? slot.flatten(1).to(at::kFloat) : slot);
  }
  outcome.notes.push_back(output.settled);
  if (one_piece && outcome.tensors.size() > 1)
    outcome.tensors = {output.values, at::cat(at::TensorList(outcome.tensors).slice(1), 1)};
  return outcome;
}

}  // namespace

/// Scatters a batch's items over the streams: on a GPU with one launch for all, and on the CPU without
/// LibTorch's set-up, which costs more than the copy.
class TrunkCache::Copies {
 public:
  /// Copies from[item] into `to`, which is dense, `offset` values from its start.
  void add(const at::Tensor& from, std::int64_t item, const at::Tensor& to, std::int64_t offset) {
    const std::int64_t count = from.numel() / from.size(0);
    if (count == 0) return;
    const bool dense = from.stride(-1) == 1 && from.stride(1) * from.size(1) == count;
    if (dense && to.is_cpu() && from.scalar_type() == at::kFloat && to.scalar_type() == at::kFloat) {
      std::memcpy(to.mutable_data_ptr<float>() + offset, from.const_data_ptr<float>() + item * from.stride(0),
                  count * sizeof(float));
    } else {
      from_.push_back(from[item].flatten());
      to_.push_back(to.as_strided({count}, {1}, offset));
    }
  }

  void finish() const {
    if (!to_.empty()) at::_foreach_copy_(to_, from_);
  }

 private:
  std::vector<at::Tensor> from_, to_;
};

std::int64_t TrunkCache::advance(const nets::Sequence& trunk, Graphs& graphs,
                                 std::span<TrunkCache* const> caches, const at::Tensor& input,
                                 std::span<const std::int64_t> keep_from) {
  const std::vector<std::int64_t>& layout = caches.front()->layout_;
  Graphs::Inputs inputs{{input}};
  if (!layout.empty()) {
    std::vector<at::Tensor>& rows = inputs.emplace_back();
    for (const TrunkCache* cache : caches) rows.push_back(cache->pending_);
  }
  const Graphs::Outcome outcome =
      graphs.run(&trunk, layout, kLargestBatch, inputs,
                 [&trunk, layout, one_piece = graphs.enabled()](const Graphs::Inputs& batch) {
                   return run_trunk(trunk, layout, batch, one_piece);
                 });

  const nets::Frames output{outcome.tensors.front(), outcome.notes.back()};
  const std::span pieces = std::span(outcome.tensors).subspan(1);
  std::int64_t size = 0;
  for (const at::Tensor& piece : pieces) size += piece.numel() / piece.size(0);
  Copies rows;
  Copies windows;  // apart, since one launch takes one type
  for (std::int64_t i = 0; TrunkCache* cache : caches) {
    cache->pending_ = input.new_empty({1, size});
    for (std::int64_t offset = 0; const at::Tensor& piece : pieces) {
      rows.add(piece, i, cache->pending_, offset);
      offset += piece.numel() / piece.size(0);
    }
    cache->layout_.assign(outcome.notes.begin(), outcome.notes.end() - 1);
    cache->store(output, i, keep_from[i], windows);
    ++i;
  }
  rows.finish();
  windows.finish();
  return outcome.multiply_adds;
}

void TrunkCache::store(const nets::Frames& output, std::int64_t item, std::int64_t keep_from,
                       Copies& copies) {
  const at::Tensor& x = output.values;
  const std::int64_t frame = x.size(2) * x.size(3);
  end_ = settled_ + x.size(1);
  begin_ = std::min(keep_from, end_);
  if (!frames_.defined() || end_ - origin_ > frames_.size(1)) {
    // Room to spare, so that the window moves only now and then.
    const std::int64_t first = std::min(begin_, settled_);
    const at::Tensor moved = x.new_empty({1, (end_ - first) * 5 / 4, x.size(2), x.size(3)});
    if (first < settled_) copies.add(frames_.narrow(1, first - origin_, settled_ - first), 0, moved, 0);
    frames_ = moved;
    origin_ = first;
  }
  copies.add(x, item, frames_, (settled_ - origin_) * frame);
  settled_ += output.settled;
}

}  // namespace sed
