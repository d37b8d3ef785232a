#include "engine/batch.h"

#include <ATen/ops/empty.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <map>

#include "common/fail.h"
#include "engine/trunk_cache.h"

namespace sed {

struct StreamMemory {
  std::vector<std::vector<TrunkCache>> trunks;  // [member][path]
};

namespace {

using Key = std::vector<std::int64_t>;
using Hops = std::span<Hop* const>;

/// The most windows that a head takes at once. On the CPU they should stay in the cache, and six rows fill a
/// tile of the matrix kernel. A member without a trunk works on whole spectrograms, which are large.
std::int64_t largest_head_batch(const nets::Network& network, bool gpu) {
  if (network.paths().back().trunk.empty()) return gpu ? 32 : 1;
  return gpu ? TrunkCache::kLargestBatch : 6;
}

/// Calls `run` on each set of hops with equal keys, at most `most` at a time.
template <typename KeyOf, typename Run>
void for_each_group(Hops hops, std::size_t most, KeyOf key_of, Run run) {
  std::map<Key, std::vector<Hop*>> groups;
  for (Hop* hop : hops) groups[key_of(*hop)].push_back(hop);
  for (const auto& [key, group] : groups) {
    for (std::size_t i = 0; i < group.size(); i += most)
      run(Hops(group).subspan(i, std::min(most, group.size() - i)));
  }
}

/// One member's work on a batch.
class MemberRun {
 public:
  MemberRun(const LoadedModel& model, std::size_t member, at::Device device, Graphs& graphs)
      : model_(model),
        network_(model.networks[member]),
        member_(member),
        step_(network_.step()),
        head_batch_(largest_head_batch(network_, graphs.enabled())),
        device_(device),
        graphs_(graphs) {}

  /// A GPU is still at work when this returns.
  std::int64_t launch(Hops hops) {
    for (std::size_t path = 0; path < network_.paths().size(); ++path) advance_trunks(hops, path);
    for_each_group(
        hops, head_batch_, [&](Hop& hop) { return head_key(hop); }, [&](Hops group) { run_head(group); });
    return multiply_adds_;
  }

  /// Once the device has finished.
  void deliver() const {
    for (const Result& result : results_) {
      const std::int64_t count = result.scores.numel() / result.scores.size(0);
      for (const auto* from = result.scores.const_data_ptr<float>(); Hop* hop : result.hops) {
        hop->scores[member_].begin = window_begin(*hop) + result.skipped;
        hop->scores[member_].values.assign(from, from + count);
        from += count;
      }
    }
  }

 private:
  struct Result {
    std::vector<Hop*> hops;
    at::Tensor scores;  // in the host's memory
    Samples skipped;
  };

  std::vector<TrunkCache>& caches(Hop& hop) const { return hop.memory->trunks[member_]; }

  Samples window_begin(const Hop& hop) const {
    return std::max<Samples>(0, hop.features.end / step_ - std::max<Samples>(1, hop.window / step_)) * step_;
  }

  /// One frame earlier than the hop asks, for interpolation.
  Samples wanted_from(const Hop& hop) const {
    const Samples frame = network_.frame();
    return std::max<Samples>(0, (hop.wanted_from - window_begin(hop)) / frame - 1) * frame;
  }

  void advance_trunks(Hops hops, std::size_t index) {
    const nets::Network::Path& path = network_.paths()[index];
    const FrontEnds& front_ends = model_.info.front_ends;
    const std::size_t source = std::ranges::find(front_ends, path.front_end) - front_ends.begin();
    const auto key_of = [&](Hop& hop) {
      Key key = caches(hop)[index].layout();
      key.push_back(std::ssize(hop.features.frames[source]));
      return key;
    };
    for_each_group(hops, TrunkCache::kLargestBatch, key_of, [&](Hops group) {
      const int bands = path.front_end->bands;
      const std::int64_t frames = std::ssize(group.front()->features.frames[source]) / bands;
      const at::Tensor input = at::empty({std::ssize(group), frames, bands, 1},
                                         at::TensorOptions(at::kFloat).pinned_memory(device_.is_cuda()));
      auto* to = input.mutable_data_ptr<float>();
      std::vector<TrunkCache*> group_caches;
      std::vector<std::int64_t> keep_from;
      for (Hop* hop : group) {
        to = std::ranges::copy(hop->features.frames[source], to).out;
        group_caches.push_back(&caches(*hop)[index]);
        keep_from.push_back(window_begin(*hop) / path.trunk_stride);
      }
      multiply_adds_ += TrunkCache::advance(path.trunk, graphs_, group_caches,
                                            input.to(device_, at::kFloat, true), keep_from);
    });
  }

  Key head_key(Hop& hop) const {
    Key key{wanted_from(hop)};
    for (const TrunkCache& cache : caches(hop)) key.push_back(cache.size());
    return key;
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
        graphs_.run(&network_, {&wanted, 1}, head_batch_, windows,
                    [&network = network_, wanted](const Graphs::Inputs& batch) {
                      nets::Pass pass{.wanted_from = wanted};
                      const at::Tensor scores = network.head(batch, pass).contiguous();
                      return Graphs::Outcome{{scores}, {pass.out.skipped}, pass.out.multiply_adds};
                    });
    multiply_adds_ += outcome.multiply_adds;
    results_.push_back(
        {{group.begin(), group.end()}, outcome.tensors[0].to(at::kCPU, at::kFloat, true), outcome.notes[0]});
  }

  const LoadedModel& model_;
  const nets::Network& network_;
  std::size_t member_;
  Samples step_;
  std::int64_t head_batch_;
  at::Device device_;
  Graphs& graphs_;
  std::vector<Result> results_;
  std::int64_t multiply_adds_ = 0;
};

}  // namespace

std::int64_t run_batch(const LoadedModel& model, at::Device device, Graphs& graphs,
                       std::span<Hop* const> hops) try {
  const c10::InferenceMode inference;
  for (Hop* hop : hops) {
    if (hop->memory) continue;
    hop->scores.assign(model.networks.size(), {});
    hop->memory = std::make_shared<StreamMemory>();
    for (const nets::Network& network : model.networks)
      hop->memory->trunks.emplace_back(network.paths().size());
  }
  std::int64_t multiply_adds = 0;
  std::vector<MemberRun> runs;
  for (std::size_t member = 0; member < model.networks.size(); ++member)
    multiply_adds += runs.emplace_back(model, member, device, graphs).launch(hops);
  if (!device.is_cpu()) c10::impl::VirtualGuardImpl(device.type()).getStream(device).synchronize();
  for (const MemberRun& run : runs) run.deliver();
  return multiply_adds;
} catch (const c10::Error& error) {
  fail("The model failed on {}: {}", device.str(), error.what_without_backtrace());
}

}  // namespace sed
