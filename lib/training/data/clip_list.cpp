#include "training/data/clip_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/fail.h"
#include "metrics/sheet.h"
#include "training/data/audio_file.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

std::vector<ClipEntry> read_clip_table(const fs::path& folder) {
  const metrics::Sheet sheet(folder / "clips.tsv");
  const std::set<std::string> kinds{"clip", "background", "music", "scene", "impulse_response"};
  std::vector<ClipEntry> entries;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const auto cell = [&](const char* name, std::string_view fallback) {
      const auto column = sheet.find_column(name);
      return std::string(column && !sheet.text(row, *column).empty() ? sheet.text(row, *column) : fallback);
    };
    const std::string_view name = sheet.text(row, sheet.column("filename"));
    ClipEntry entry{folder / name, cell("kind", "clip"), cell("group", name),
                    cell("split", "train") != "train", sheet.list(row, sheet.column("event_labels"))};
    if (const auto column = sheet.find_column("unsure")) entry.unsure = sheet.list(row, *column);
    if (!kinds.contains(entry.kind))
      sheet.reject(row, std::format("\"{}\" is not a kind of clip", entry.kind));
    if (!fs::is_regular_file(entry.path))
      sheet.reject(row, std::format("the audio file \"{}\" does not exist", name));
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<ClipEntry> read_class_folders(const fs::path& folder) {
  std::vector<ClipEntry> entries;
  for (const fs::path& file : audio_files_in(folder)) {
    const fs::path relative = file.lexically_relative(folder);
    if (!relative.has_parent_path()) fail("\"{}\" is not in the folder of any class.", file.native());
    const std::string name = *relative.begin();
    ClipEntry& entry = entries.emplace_back(ClipEntry{.path = file, .group = relative});
    if (name == "_background") entry.kind = "background";
    if (!name.starts_with('_')) entry.labels = {name};
  }
  return entries;
}

}  // namespace

std::vector<ClipEntry> read_clip_list(const fs::path& folder) {
  std::vector<ClipEntry> entries =
      fs::exists(folder / "clips.tsv") ? read_clip_table(folder) : read_class_folders(folder);
  std::map<std::string, int> counts;
  for (const ClipEntry& entry : entries) {
    for (const std::string& label : entry.labels) counts[label] += static_cast<int>(!entry.valid);
  }
  for (ClipEntry& entry : entries)
    std::ranges::stable_sort(entry.labels, {}, [&](const std::string& label) { return counts[label]; });
  return entries;
}

}  // namespace sed::training
