#include "engine/trunk_cache.h"

#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/cat.h>

#include <cstring>

namespace sed {
namespace {

/// What a trunk makes of a batch's new frames. It passes through Graphs, which knows only tensors and
/// numbers.
struct TrunkStep {
  nets::Frames output;
  at::Tensor embedding;  // undefined unless it was asked for
  std::int64_t settled_embedding = 0;
  /// The pieces of the new pending rows.
  std::vector<at::Tensor> pending;
  PendingLayout layout;
  std::int64_t multiply_adds = 0;

  Graphs::Outcome pack() const {
    Graphs::Outcome outcome{.tensors = pending, .notes = layout.numbers(), .multiply_adds = multiply_adds};
    if (embedding.defined()) outcome.tensors.push_back(embedding);
    outcome.tensors.push_back(output.values);
    outcome.notes.append_range(std::array{settled_embedding, output.settled});
    return outcome;
  }

  static TrunkStep unpack(Graphs::Outcome outcome, bool with_embedding) {
    const auto take_last = [](auto& items) {
      auto last = std::move(items.back());
      items.pop_back();
      return last;
    };
    return {.output = {take_last(outcome.tensors), take_last(outcome.notes)},
            .embedding = with_embedding ? take_last(outcome.tensors) : at::Tensor(),
            .settled_embedding = take_last(outcome.notes),
            .pending = std::move(outcome.tensors),
            .layout = PendingLayout(std::move(outcome.notes)),
            .multiply_adds = outcome.multiply_adds};
  }
};

/// On the CPU a long input goes through in pieces, so that the layers' outputs stay in the cache.
nets::Frames forward_in_pieces(const nets::Sequence& trunk, const at::Tensor& input, nets::Pass& pass,
                               bool with_embedding) {
  constexpr std::int64_t kPieceFrames = 100;
  const std::int64_t count = input.is_cpu() && !trunk.empty() ? input.size(1) / kPieceFrames : 0;
  if (count < 2) return trunk.forward({input, input.size(1)}, pass);
  const std::vector<at::Tensor> pieces = input.tensor_split(count, 1);
  std::vector<at::Tensor> outputs;
  std::vector<at::Tensor> embeddings;
  std::int64_t settled = 0;
  for (const at::Tensor& piece : pieces) {
    pass.stream->next_slot = 0;
    pass.stream->more_follows = &piece != &pieces.back();
    const nets::Frames output = trunk.forward({piece, piece.size(1)}, pass);
    outputs.push_back(output.values);
    settled += output.settled;
    if (with_embedding && pass.out.embedding.defined()) embeddings.push_back(pass.out.embedding);
  }
  if (!embeddings.empty()) pass.out.embedding = at::cat(embeddings, 1);
  return {at::cat(outputs, 1), settled};
}

/// With `one_piece`, the pending input is joined here, so that a graph holds that work too.
TrunkStep run_trunk(const nets::Sequence& trunk, const PendingLayout& layout, const Graphs::Inputs& inputs,
                    bool one_piece, bool with_embedding) {
  nets::StreamState stream;
  if (inputs.size() > 1)
    stream.slots = layout.unpack(inputs[1].size() == 1 ? inputs[1].front() : at::cat(inputs[1]));
  nets::Pass pass{.stream = &stream};
  TrunkStep step{.output = forward_in_pieces(trunk, inputs[0].front(), pass, with_embedding),
                 .settled_embedding = pass.out.settled_embedding,
                 .multiply_adds = pass.out.multiply_adds};
  if (with_embedding) step.embedding = pass.out.embedding;
  for (const at::Tensor& slot : stream.slots) {
    step.layout.add(slot);
    if (slot.defined()) step.pending.push_back(one_piece ? slot.flatten(1).to(at::kFloat) : slot);
  }
  if (one_piece && !step.pending.empty()) step.pending = {at::cat(step.pending, 1)};
  return step;
}

}  // namespace

void PendingLayout::add(const at::Tensor& slot) {
  const std::array<std::int64_t, 3> undefined{-1, 0, 0};
  numbers_.append_range(slot.defined() ? slot.sizes().slice(1) : at::IntArrayRef(undefined));
}

std::vector<at::Tensor> PendingLayout::unpack(const at::Tensor& rows) const {
  std::vector<at::Tensor> slots;
  std::int64_t offset = 0;
  for (std::span shape = numbers_; !shape.empty(); shape = shape.subspan(3)) {
    at::Tensor& slot = slots.emplace_back();
    if (shape[0] < 0) continue;
    const std::int64_t frame = shape[1] * shape[2];
    slot = rows.as_strided({rows.size(0), shape[0], shape[1], shape[2]}, {rows.size(1), frame, shape[2], 1},
                           offset);
    offset += shape[0] * frame;
  }
  return slots;
}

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

TrunkCache::Advance TrunkCache::advance(const nets::Sequence& trunk, Graphs& graphs,
                                        std::span<TrunkCache* const> caches, const at::Tensor& input,
                                        std::span<const std::int64_t> keep_from, bool with_embedding) {
  const PendingLayout& layout = caches.front()->layout_;
  Graphs::Inputs inputs{{input}};
  if (!layout.numbers().empty()) {
    std::vector<at::Tensor>& rows = inputs.emplace_back();
    for (const TrunkCache* cache : caches) rows.push_back(cache->pending_);
  }
  const auto run = [&trunk, layout, one_piece = graphs.enabled(),
                    with_embedding](const Graphs::Inputs& batch) {
    return run_trunk(trunk, layout, batch, one_piece, with_embedding).pack();
  };
  const TrunkStep step =
      TrunkStep::unpack(graphs.run(&trunk, layout.numbers(), kLargestBatch, inputs, run), with_embedding);

  std::int64_t size = 0;
  for (const at::Tensor& piece : step.pending) size += piece.numel() / piece.size(0);
  Copies rows;
  Copies windows;  // apart, since one launch takes one type
  for (std::int64_t i = 0; TrunkCache* cache : caches) {
    cache->pending_ = input.new_empty({1, size});
    for (std::int64_t offset = 0; const at::Tensor& piece : step.pending) {
      rows.add(piece, i, cache->pending_, offset);
      offset += piece.numel() / piece.size(0);
    }
    cache->layout_ = step.layout;
    cache->settled_embedding_ += step.settled_embedding;
    cache->store(step.output, i, keep_from[i], windows);
    ++i;
  }
  rows.finish();
  windows.finish();
  return {step.embedding, step.multiply_adds};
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
    const std::int64_t spare = std::max<std::int64_t>(16, (end_ - first) / 4);
    const at::Tensor moved = x.new_empty({1, end_ - first + spare, x.size(2), x.size(3)});
    if (first < settled_) copies.add(frames_.narrow(1, first - origin_, settled_ - first), 0, moved, 0);
    frames_ = moved;
    origin_ = first;
  }
  copies.add(x, item, frames_, (settled_ - origin_) * frame);
  settled_ += output.settled;
}

}  // namespace sed
