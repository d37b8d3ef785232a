#include "training/data/clip_library.h"

#include <algorithm>
#include <set>

#include "common/fail.h"
#include "sed/names.h"
#include "training/data/clip_list.h"
#include "training/random.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostCachedSamples = 750'000'000;  // 3 GB, or 13 hours
constexpr Samples kLongestClip = Samples{600} * kSampleRate;
constexpr std::size_t kFewestGroupsToHoldOut = 5;

/// A tenth of the groups of each class, and of each kind of other sound.
std::set<std::string> held_out_groups(const std::vector<ClipEntry>& entries) {
  std::map<std::string, std::set<std::pair<std::uint64_t, std::string>>> strata;
  std::set<std::string> labelled;
  for (const ClipEntry& entry : entries) {
    if (!entry.labels.empty()) labelled.insert(entry.group);
  }
  for (const ClipEntry& entry : entries) {
    if (entry.valid || (entry.labels.empty() && labelled.contains(entry.group))) continue;
    const std::string stratum =
        entry.labels.empty() || entry.kind == "scene" ? "/" + entry.kind : entry.labels.front();
    strata[stratum].emplace(Random(0, entry.group, 0).bits(), entry.group);
  }
  std::set<std::string> held_out;
  std::set<std::string> needed;
  for (const auto& [stratum, groups] : strata) {
    std::size_t count = (groups.size() + 5) / 10;
    for (const auto& [order, group] : groups) {
      if (groups.size() < kFewestGroupsToHoldOut) needed.insert(group);
      if (count > 0 && held_out.insert(group).second) --count;
    }
  }
  std::erase_if(held_out, [&](const std::string& group) { return needed.contains(group); });
  return held_out;
}

std::vector<std::size_t> positions_of(const std::vector<std::string>& names,
                                      const std::vector<std::string>& labels) {
  std::vector<std::size_t> positions;
  for (const std::string& name : names) {
    if (const auto found = find_label(name, labels)) positions.push_back(*found);
  }
  return positions;
}

}  // namespace

ClipLibrary::ClipLibrary(const fs::path& folder, const std::vector<std::string>& labels, Split split,
                         const std::vector<std::string>& held_out_folders)
    : targets(labels.size()) {
  const std::vector<ClipEntry> entries = read_clip_list(folder);
  std::set<std::string> held_out = held_out_groups(entries);
  for (const ClipEntry& entry : entries) {
    if (std::ranges::contains(held_out_folders, entry.path.lexically_relative(folder).begin()->native()))
      held_out.insert(entry.group);
  }
  const std::map<std::string, Groups*> by_kind{
      {"background", &backgrounds}, {"music", &music}, {"scene", &scenes}, {"impulse_response", &rooms}};
  std::map<std::pair<Groups*, std::string>, std::size_t> positions;
  for (const ClipEntry& entry : entries) {
    const Split own = entry.valid                      ? Split::valid
                      : held_out.contains(entry.group) ? Split::held_out
                                                       : Split::train;
    if (own != split) continue;
    if (audio_length(entry.path) == 0) fail("The audio file \"{}\" is empty.", entry.path.native());
    const Clip clip{entry.path, positions_of(entry.labels, labels), positions_of(entry.unsure, labels)};
    const auto add_to = [&](Groups& groups) {
      const auto [position, is_new] = positions.emplace(std::pair(&groups, entry.group), groups.size());
      if (is_new) groups.emplace_back();
      groups[position->second].push_back(clip);
    };
    if (entry.kind != "clip") add_to(*by_kind.at(entry.kind));
    if (!clip.classes.empty() && entry.kind != "scene") add_to(targets[clip.classes.front()]);
    if (clip.classes.empty() && entry.kind == "clip") add_to(others);
  }
  for (std::size_t c = 0; split == Split::train && c < labels.size(); ++c) {
    const auto has_it = [&](const ClipEntry& entry) {
      return !entry.valid && std::ranges::contains(positions_of(entry.labels, labels), c);
    };
    if (std::ranges::none_of(entries, has_it))
      fail("\"{}\" holds no training clip of the class \"{}\".", folder.native(), labels[c]);
  }
}

std::shared_ptr<const Audio> ClipLibrary::audio(const Clip& clip) const {
  std::unique_lock lock(mutex_);
  if (const auto found = cache_.find(clip.path.native()); found != cache_.end()) return found->second;
  lock.unlock();
  auto audio = std::make_shared<const Audio>(read_audio(clip.path, 0, kLongestClip));
  lock.lock();
  if (cached_samples_ < kMostCachedSamples && cache_.emplace(clip.path, audio).second)
    cached_samples_ += audio->size();
  return audio;
}

}  // namespace sed::training
