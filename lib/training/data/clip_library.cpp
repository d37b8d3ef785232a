#include "training/data/clip_library.h"

#include <algorithm>
#include <set>

#include "common/fail.h"
#include "metrics/sheet.h"
#include "training/random.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostCachedSamples = 500'000'000;  // 2 GB
constexpr Samples kLongestClip = Samples{600} * kSampleRate;
constexpr std::size_t kFewestGroupsToHoldOut = 5;

struct Entry {
  fs::path path;
  std::string kind = "clip";
  std::string group;
  bool valid = false;
  std::vector<std::string> labels = {}, unsure = {};
};

std::vector<Entry> read_clip_table(const fs::path& folder) {
  const metrics::Sheet sheet(folder / "clips.tsv");
  const std::set<std::string> kinds{"clip", "background", "music", "scene", "impulse_response"};
  std::vector<Entry> entries;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const auto cell = [&](const char* name, std::string_view fallback) {
      const auto column = sheet.find_column(name);
      return std::string(column && !sheet.text(row, *column).empty() ? sheet.text(row, *column) : fallback);
    };
    const std::string_view name = sheet.text(row, sheet.column("filename"));
    Entry entry{folder / name, cell("kind", "clip"), cell("group", name), cell("split", "train") != "train",
                sheet.list(row, sheet.column("event_labels"))};
    if (const auto column = sheet.find_column("unsure")) entry.unsure = sheet.list(row, *column);
    if (!kinds.contains(entry.kind))
      sheet.reject(row, std::format("\"{}\" is not a kind of clip", entry.kind));
    if (!fs::is_regular_file(entry.path))
      sheet.reject(row, std::format("the audio file \"{}\" does not exist", name));
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<Entry> read_class_folders(const fs::path& folder) {
  std::vector<Entry> entries;
  for (const fs::path& file : audio_files_in(folder)) {
    const fs::path relative = file.lexically_relative(folder);
    if (!relative.has_parent_path()) fail("\"{}\" is not in the folder of any class.", file.native());
    const std::string name = *relative.begin();
    Entry& entry = entries.emplace_back(Entry{.path = file, .group = relative});
    if (name == "_background") entry.kind = "background";
    if (!name.starts_with('_')) entry.labels = {name};
  }
  return entries;
}

std::vector<Entry> read_entries(const fs::path& folder) {
  return fs::exists(folder / "clips.tsv") ? read_clip_table(folder) : read_class_folders(folder);
}

/// A tenth of the groups of each class, and of each kind of other sound.
std::set<std::string> held_out_groups(const std::vector<Entry>& entries) {
  std::map<std::string, std::set<std::pair<std::uint64_t, std::string>>> strata;
  std::set<std::string> labelled;
  for (const Entry& entry : entries) {
    if (!entry.labels.empty()) labelled.insert(entry.group);
  }
  for (const Entry& entry : entries) {
    if (entry.valid || (entry.labels.empty() && labelled.contains(entry.group))) continue;
    const std::string stratum = entry.labels.empty() ? "/" + entry.kind : entry.labels.front();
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
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (std::ranges::count(names, labels[i]) > 0) positions.push_back(i);
  }
  return positions;
}

}  // namespace

std::vector<std::string> ClipLibrary::labels_in(const fs::path& folder) {
  std::set<std::string> labels;
  for (const Entry& entry : read_entries(folder)) labels.insert(entry.labels.begin(), entry.labels.end());
  return {labels.begin(), labels.end()};
}

ClipLibrary::ClipLibrary(const fs::path& folder, const std::vector<std::string>& labels, Split split)
    : targets(labels.size()) {
  const std::vector<Entry> entries = read_entries(folder);
  const std::set<std::string> held_out = held_out_groups(entries);
  std::map<std::pair<Groups*, std::string>, std::size_t> positions;
  for (const Entry& entry : entries) {
    const Split own = entry.valid                      ? Split::valid
                      : held_out.contains(entry.group) ? Split::held_out
                                                       : Split::train;
    if (own != split || entry.kind == "scene") continue;
    if (audio_length(entry.path) == 0) fail("The audio file \"{}\" is empty.", entry.path.native());
    const Clip clip{entry.path, positions_of(entry.labels, labels), positions_of(entry.unsure, labels)};
    Groups* groups = !clip.classes.empty()        ? &targets[clip.classes.front()]
                     : entry.kind == "clip"       ? &others
                     : entry.kind == "background" ? &backgrounds
                     : entry.kind == "music"      ? &music
                                                  : &rooms;
    const auto [position, is_new] = positions.emplace(std::pair(groups, entry.group), groups->size());
    if (is_new) groups->emplace_back();
    (*groups)[position->second].push_back(clip);
  }
  for (std::size_t c = 0; split == Split::train && c < labels.size(); ++c) {
    if (targets[c].empty())
      fail("\"{}\" holds no training clip of the class \"{}\".", folder.native(), labels[c]);
  }
}

std::shared_ptr<const Audio> ClipLibrary::audio(const Clip& clip) const {
  std::unique_lock lock(mutex_);
  if (const auto found = cache_.find(&clip); found != cache_.end()) return found->second;
  lock.unlock();
  auto audio = std::make_shared<const Audio>(read_audio(clip.path, 0, kLongestClip));
  lock.lock();
  if (cached_samples_ < kMostCachedSamples && cache_.emplace(&clip, audio).second)
    cached_samples_ += audio->size();
  return audio;
}

}  // namespace sed::training
