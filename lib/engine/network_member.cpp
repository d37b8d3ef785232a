#include "engine/network_member.h"

#include <ATen/ops/empty.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <ranges>

#include "engine/trunk_cache.h"
#include "nets/floats.h"

namespace sed {
namespace {

using Caches = std::vector<TrunkCache>;  // for each path

/// The most windows that a head takes at once. On the CPU they should stay in the cache, and six rows fill a
/// tile of the matrix kernel. A member without a trunk works on whole spectrograms, which are large.
std::int64_t largest_head_batch(const nets::Network& network, bool gpu) {
  if (network.paths().back().trunk.empty()) return gpu ? 32 : 1;
  return gpu ? TrunkCache::kLargestBatch : 6;
}

/// Calls `run` on each set of hops that are `alike`, at most `most` at a time.
void for_each_group(Hops hops, std::size_t most, const auto& alike, const auto& run) {
  std::vector all(std::from_range, hops);
  for (std::span rest = all; !rest.empty();) {
    const std::span others = std::ranges::partition(rest, std::bind_front(alike, rest.front()));
    for (const auto group : rest.first(rest.size() - others.size()) | std::views::chunk(most)) run(group);
    rest = others;
  }
}

}  // namespace

/// The member's work on one batch.
class NetworkMember::Run {
 public:
  Run(const NetworkMember& member, std::size_t index)
      : member_(member),
        network_(*member.network_),
        index_(index),
        step_(network_.step()),
        head_batch_(largest_head_batch(network_, member.graphs_.enabled())) {}

  /// A GPU is still at work when this returns.
  std::int64_t launch(Hops hops) {
    for (Hop* hop : hops) {
      if (!hop->memories[index_]) hop->memories[index_] = std::make_shared<Caches>(network_.paths().size());
    }
    for (std::size_t path = 0; path < network_.paths().size(); ++path) advance_trunks(hops, path);
    const auto alike = [&](Hop* a, Hop* b) {
      return wanted_from(*a) == wanted_from(*b) &&
             std::ranges::equal(caches(*a), caches(*b), {}, &TrunkCache::size, &TrunkCache::size);
    };
    for_each_group(hops, head_batch_, alike, [&](Hops group) { run_head(group); });
    return multiply_adds_;
  }

  void deliver() const {
    const at::Device device = member_.device_;
    if (!device.is_cpu()) c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
    for (const auto& [targets, values] : results_) {
      const std::int64_t count = values.numel() / values.size(0);
      for (const auto* from = values.const_data_ptr<float>(); MemberFrames* target : targets) {
        target->values.assign(from, from + count);
        from += count;
      }
    }
  }

 private:
  /// Has a batch's items copied to the host's memory, for deliver() to hand out.
  void send(const at::Tensor& batch, std::vector<MemberFrames*> targets) {
    results_.emplace_back(std::move(targets), batch.is_cpu()
                                                  ? nets::dense_floats(batch)
                                                  : batch.contiguous().to(at::kCPU, at::kFloat, true));
  }

  Caches& caches(Hop& hop) const { return *static_cast<Caches*>(hop.memories[index_].get()); }

  Samples window_begin(const Hop& hop) const {
    const Samples newest = hop.features.end / step_;
    const Samples needed =
        network_.head_looks_back() ? 0 : std::min(newest - 1, (hop.wanted_from - network_.frame()) / step_);
    return std::max({Samples{0}, needed, newest - std::max<Samples>(1, hop.window / step_)}) * step_;
  }

  /// One frame earlier than the hop asks, for interpolation.
  Samples wanted_from(const Hop& hop) const {
    const Samples frame = network_.frame();
    return std::max<Samples>(0, (hop.wanted_from - window_begin(hop)) / frame - 1) * frame;
  }

  void advance_trunks(Hops hops, std::size_t index) {
    const nets::Network::Path& path = network_.paths()[index];
    const auto alike = [&](Hop* a, Hop* b) {
      return a->frames_of(path.front_end).size() == b->frames_of(path.front_end).size() &&
             caches(*a)[index].layout() == caches(*b)[index].layout();
    };
    for_each_group(hops, TrunkCache::kLargestBatch, alike, [&](Hops group) {
      const int bands = path.front_end->bands;
      const std::int64_t frames = std::ssize(group.front()->frames_of(path.front_end)) / bands;
      const std::array<std::int64_t, 4> sizes{std::ssize(group), frames, bands, 1};
      const bool gpu = !member_.device_.is_cpu();
      const at::Tensor input = gpu ? at::empty(sizes, at::TensorOptions(at::kFloat).pinned_memory(true))
                                   : nets::empty_floats(sizes);
      auto* to = input.mutable_data_ptr<float>();
      std::vector<TrunkCache*> group_caches;
      std::vector<std::int64_t> keep_from;
      std::vector<MemberFrames*> embeddings;
      for (Hop* hop : group) {
        to = std::ranges::copy(hop->frames_of(path.front_end), to).out;
        group_caches.push_back(&caches(*hop)[index]);
        keep_from.push_back(window_begin(*hop) / path.trunk_stride);
        embeddings.push_back(&hop->embeddings[index_]);
        embeddings.back()->begin = group_caches.back()->settled_embedding() * network_.embedding_stride();
      }
      const TrunkCache::Advance advance = TrunkCache::advance(
          path.trunk, member_.graphs_, group_caches,
          gpu ? input.to(member_.device_, at::kFloat, true) : input, keep_from, member_.shared_);
      multiply_adds_ += advance.multiply_adds;
      if (member_.shared_) send(advance.embedding, std::move(embeddings));
    });
  }

  void run_head(Hops group) {
    nets::Network::Windows windows;
    for (std::size_t path = 0; path < network_.paths().size(); ++path) {
      if (caches(*group.front())[path].size() == 0) return;
      std::vector<at::Tensor>& parts = windows.emplace_back();
      for (Hop* hop : group) parts.push_back(caches(*hop)[path].window());
    }
    const Samples wanted = wanted_from(*group.front());
    const Graphs::Outcome outcome =
        member_.graphs_.run(&network_, {&wanted, 1}, head_batch_, windows,
                            [&network = network_, wanted](const Graphs::Inputs& batch) {
                              nets::Pass pass{.wanted_from = wanted};
                              const at::Tensor scores = network.head(batch, pass).contiguous();
                              return Graphs::Outcome{{scores}, {pass.out.skipped}, pass.out.multiply_adds};
                            });
    multiply_adds_ += outcome.multiply_adds;
    std::vector<MemberFrames*> scores;
    for (Hop* hop : group) {
      scores.push_back(&hop->scores[index_]);
      scores.back()->begin = window_begin(*hop) + outcome.notes[0];
    }
    send(outcome.tensors[0], std::move(scores));
  }

  const NetworkMember& member_;
  const nets::Network& network_;
  std::size_t index_;
  Samples step_;
  std::int64_t head_batch_;
  std::vector<std::pair<std::vector<MemberFrames*>, at::Tensor>> results_;
  std::int64_t multiply_adds_ = 0;
};

Member::Shape NetworkMember::shape() const {
  Shape shape{.scores = {network_->frame(), labels_}, .clip_level = network_->clip_level()};
  for (const nets::Network::Path& path : network_->paths()) shape.front_ends.push_back(path.front_end);
  shape.embedding = embedding_of(*network_);
  return shape;
}

Member::Grid embedding_of(const nets::Network& network) {
  if (network.paths().size() != 1 || !network.embedding_in_trunk()) return {};
  return {network.embedding_stride(), network.embedding_channels()};
}

Member::Work NetworkMember::start(Hops hops, std::size_t index) const {
  const auto run = std::make_shared<Run>(*this, index);
  return {run->launch(hops), [run] { run->deliver(); }};
}

}  // namespace sed
