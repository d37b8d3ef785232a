#include "engine/batch.h"

#include <ATen/ops/empty.h>
#include <c10/core/InferenceMode.h>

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

// On the CPU, a head's windows should stay in the cache. Six rows fill a tile of the matrix kernel.
constexpr std::size_t kCpuHeadBatch = 6;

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
  MemberRun(const LoadedModel& model, std::size_t member, at::Device device)
      : model_(model),
        network_(model.networks[member]),
        member_(member),
        step_(network_.step()),
        device_(device) {}

  std::int64_t run(Hops hops) {
    for (std::size_t path = 0; path < network_.paths().size(); ++path) advance_trunks(hops, path);
    // A member without a trunk works on whole spectrograms, which are large enough by themselves.
    const std::size_t on_cpu = network_.paths().back().trunk.empty() ? 1 : kCpuHeadBatch;
    for_each_group(
        hops, device_.is_cpu() ? on_cpu : hops.size(), [&](Hop& hop) { return head_key(hop); },
        [&](Hops group) { run_head(group); });
    return multiply_adds_;
  }

 private:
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
    for_each_group(hops, hops.size(), key_of, [&](Hops group) {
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
      multiply_adds_ +=
          TrunkCache::advance(path.trunk, group_caches, input.to(device_, at::kFloat, true), keep_from);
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
    nets::Pass pass{.wanted_from = wanted_from(*group.front())};
    const at::Tensor scores = network_.head(windows, pass).cpu().contiguous();
    multiply_adds_ += pass.multiply_adds;

    const std::int64_t count = scores.numel() / scores.size(0);
    for (const auto* from = scores.const_data_ptr<float>(); Hop * hop : group) {
      hop->scores[member_].begin = window_begin(*hop) + pass.skipped;
      hop->scores[member_].values.assign(from, from + count);
      from += count;
    }
  }

  const LoadedModel& model_;
  const nets::Network& network_;
  std::size_t member_;
  Samples step_;
  at::Device device_;
  std::int64_t multiply_adds_ = 0;
};

}  // namespace

std::int64_t run_batch(const LoadedModel& model, at::Device device, std::span<Hop* const> hops) try {
  const c10::InferenceMode inference;
  for (Hop* hop : hops) {
    if (hop->memory) continue;
    hop->scores.assign(model.networks.size(), {});
    hop->memory = std::make_shared<StreamMemory>();
    for (const nets::Network& network : model.networks)
      hop->memory->trunks.emplace_back(network.paths().size());
  }
  std::int64_t multiply_adds = 0;
  for (std::size_t member = 0; member < model.networks.size(); ++member) {
    multiply_adds += MemberRun(model, member, device).run(hops);
  }
  return multiply_adds;
} catch (const c10::Error& error) {
  fail("The model failed on {}: {}", device.str(), error.what_without_backtrace());
}

}  // namespace sed
