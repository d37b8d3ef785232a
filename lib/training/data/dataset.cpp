#include "training/data/dataset.h"

#include <algorithm>

#include "training/data/layouts.h"

namespace sed::training {

Dataset Dataset::open(const std::filesystem::path& folder, const std::vector<std::string>& labels,
                      const MixSettings& mix) {
  std::vector<std::string> left_out;  // which the survey tells
  if (const std::optional<Lists> lists = read_lists(folder, left_out)) {
    const auto source = [&](const std::vector<Recording>& list) {
      return list.empty() ? nullptr : std::make_shared<Recordings>(list, labels);
    };
    return {source(lists->strong), source(lists->weak), source(lists->unlabelled),
            source(lists->held_out_strong), source(lists->held_out_weak)};
  }
  using enum ClipLibrary::Split;
  const auto mixer =
      std::make_shared<Mixer>(std::make_shared<ClipLibrary>(folder, labels, train, mix.held_out), mix);
  Dataset dataset{mixer, mixer, mixer};
  auto spare = std::make_shared<ClipLibrary>(folder, labels, held_out, mix.held_out);
  if (!std::ranges::all_of(spare->targets, &ClipLibrary::Groups::empty)) {
    MixSettings plain = mix;
    plain.variety = 0;
    dataset.held_out_strong = std::make_shared<Mixer>(std::move(spare), plain);
  }
  return dataset;
}

}  // namespace sed::training
