#include "engine/trunk_cache.h"

#include <ATen/ops/_foreach_copy.h>
#include <ATen/ops/cat.h>

#include <cstring>
#include <ranges>

namespace sed {

using nets::StreamState;

/// What a trunk makes of a batch's new frames.
struct TrunkCache::Step {
  nets::Frames output;
  at::Tensor embedding;  // undefined unless it was asked for
  std::int64_t settled_embedding = 0, multiply_adds = 0;
  StreamState::Layout layout;

  /// On the CPU a long input goes through in pieces, so that the layers' outputs stay in the cache.
  static Step run(const nets::Sequence& trunk, StreamState& stream, const at::Tensor& input,
                  bool with_embedding) {
    constexpr std::int64_t kPieceFrames = 100;
    const std::int64_t count = input.is_cpu() && !trunk.empty() ? input.size(1) / kPieceFrames : 0;
    const std::vector<at::Tensor> pieces = count < 2 ? std::vector{input} : input.tensor_split(count, 1);
    nets::Pass pass{.stream = &stream};
    std::vector<at::Tensor> outputs;
    std::vector<at::Tensor> embeddings;
    std::int64_t settled = 0;
    for (const at::Tensor& piece : pieces) {
      stream.begin_call(&piece != &pieces.back());
      const nets::Frames output = trunk.forward({piece, piece.size(1)}, pass);
      outputs.push_back(output.values);
      settled += output.settled;
      if (with_embedding) embeddings.push_back(pass.out.embedding);
    }
    const auto joined = [](const auto& parts) { return parts.size() == 1 ? parts[0] : at::cat(parts, 1); };
    return {.output = {joined(outputs), settled},
            .embedding = with_embedding ? joined(embeddings) : at::Tensor(),
            .settled_embedding = pass.out.settled_embedding,
            .multiply_adds = pass.out.multiply_adds,
            .layout = stream.layout()};
  }
};

namespace {

// Graphs know only tensors and numbers.
std::vector<std::int64_t> numbers_of(const StreamState::Layout& layout) {
  std::vector<std::int64_t> numbers;
  for (const auto& [frames, bands, channels] : layout)
    numbers.append_range(std::array{frames, bands, channels});
  return numbers;
}

StreamState::Layout layout_of(std::span<const std::int64_t> numbers) {
  StreamState::Layout layout;
  for (; !numbers.empty(); numbers = numbers.subspan(3))
    layout.emplace_back(numbers[0], numbers[1], numbers[2]);
  return layout;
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

TrunkCache::Step TrunkCache::run_in_graph(const nets::Sequence& trunk, Graphs& graphs,
                                          std::span<TrunkCache* const> caches, const at::Tensor& input,
                                          bool with_embedding) {
  const StreamState::Layout layout = caches.front()->layout_;
  Graphs::Inputs inputs{{input}};
  if (!layout.empty())
    inputs.emplace_back(std::from_range, caches | std::views::transform(&TrunkCache::row_));
  const auto run = [&trunk, layout, with_embedding](const Graphs::Inputs& batch) {
    StreamState stream(layout, batch.size() > 1 ? at::cat(batch[1]) : at::Tensor());
    const Step step = Step::run(trunk, stream, batch[0].front(), with_embedding);
    Graphs::Outcome outcome{.tensors = {step.output.values, step.embedding, stream.rows()},
                            .notes = {step.output.settled, step.settled_embedding},
                            .multiply_adds = step.multiply_adds};
    outcome.notes.append_range(numbers_of(step.layout));
    return outcome;
  };
  const auto [tensors, notes, multiply_adds] =
      graphs.run(&trunk, numbers_of(layout), kLargestBatch, inputs, run);

  Copies copies;
  for (std::int64_t i = 0; tensors[2].defined() && i < std::ssize(caches); ++i)
    copies.add(tensors[2], i, caches[i]->row_ = input.new_empty({1, tensors[2].size(1)}), 0);
  copies.finish();
  return {.output = {tensors[0], notes[0]},
          .embedding = tensors[1],
          .settled_embedding = notes[1],
          .multiply_adds = multiply_adds,
          .layout = layout_of(std::span(notes).subspan(2))};
}

TrunkCache::Advance TrunkCache::advance(const nets::Sequence& trunk, Graphs& graphs,
                                        std::span<TrunkCache* const> caches, const at::Tensor& input,
                                        std::span<const std::int64_t> keep_from, bool with_embedding) {
  std::vector<StreamState::Memory*> memories;
  for (TrunkCache* cache : caches) memories.push_back(&cache->memory_);
  StreamState in_place(caches.front()->layout_, memories);
  const Step step = graphs.enabled() ? run_in_graph(trunk, graphs, caches, input, with_embedding)
                                     : Step::run(trunk, in_place, input, with_embedding);
  Copies copies;
  for (const auto [i, cache] : std::views::enumerate(caches)) {
    cache->layout_ = step.layout;
    cache->settled_embedding_ += step.settled_embedding;
    cache->store(step.output, i, keep_from[i], copies);
  }
  copies.finish();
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
