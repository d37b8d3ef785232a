#include "training/data/layouts.h"

#include <algorithm>
#include <set>

#include "common/fail.h"
#include "common/files.h"
#include "metrics/sheet.h"
#include "training/random.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

using List = std::vector<Recording>;

void append_timed(List& list, const fs::path& table, const fs::path& audio) {
  for (auto& [name, annotation] : metrics::read_annotations(table))
    list.push_back({audio / name, std::move(annotation)});
}

List read_tagged(const fs::path& table, const fs::path& audio) {
  const metrics::Sheet sheet(table);
  List list;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    Recording& recording = list.emplace_back(Recording{audio / sheet.text(row, sheet.column("filename"))});
    for (const std::string& label : sheet.list(row, sheet.column("event_labels"))) {
      recording.annotation[label] = {{0, std::numeric_limits<double>::max()}};
    }
  }
  return list;
}

/// Moves a tenth of the files to a list of their own, unless there are only a few.
List hold_out(List& list) {
  std::ranges::sort(list, {}, [](const Recording& recording) {
    return stable_hash(recording.path.filename().native()) * 0x9E3779B97F4A7C15;
  });
  List held_out(list.end() - std::ssize(list) / 10, list.end());
  list.resize(list.size() - held_out.size());
  return held_out;
}

/// The 2022 synthetic set keeps its folder of 2021 names:
/// dcase_synth/{audio,metadata}/train/synthetic21_train.
void append_synthetic(List& list, const fs::path& root, const char* part) {
  const fs::path metadata = root / "dcase_synth" / "metadata" / part;
  if (!fs::is_directory(metadata)) return;
  for (const fs::path& set : std::set<fs::path>(fs::directory_iterator(metadata), {})) {
    if (!fs::exists(set / "soundscapes.tsv")) continue;
    append_timed(list, set / "soundscapes.tsv",
                 root / "dcase_synth" / "audio" / part / set.filename() / "soundscapes");
  }
}

Lists read_desed(const fs::path& root) {
  Lists lists;
  const fs::path real = fs::is_directory(root / "dataset") ? root / "dataset" : root;
  for (const fs::path& parent : std::set{root, real}) {
    append_synthetic(lists.strong, parent, "train");
    append_synthetic(lists.held_out_strong, parent, "validation");
  }
  if (const fs::path table = real / "metadata/train/weak.tsv"; fs::exists(table)) {
    lists.weak = read_tagged(table, real / "audio/train/weak");
    lists.held_out_weak = hold_out(lists.weak);
  }
  if (const fs::path audio = real / "audio/train/unlabel_in_domain"; fs::is_directory(audio)) {
    for (const fs::path& file : audio_files_in(audio)) lists.unlabelled.push_back({file});
  }
  return lists;
}

/// The tables that hold labels. A table of durations is expected beside them, and needs no word.
std::vector<fs::path> tables_in(const fs::path& folder, std::vector<std::string>& left_out) {
  std::vector<fs::path> tables;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (!has_extension(file, ".tsv .csv") || file.filename().native().starts_with('.')) continue;
    const metrics::Sheet sheet(file);
    const bool labels = sheet.find_column("event_label") || sheet.find_column("event_labels");
    if (labels || !sheet.find_column("duration")) {
      tables.push_back(file);
    } else if (sheet.columns().size() > 2) {
      left_out.push_back(std::format("Left out \"{}\": it has no column event_label.", file.native()));
    }
  }
  return tables;
}

fs::path track_of(const fs::path& recording) { return fs::path(recording).replace_extension(".txt"); }

/// Tables of timed labels or of tags, or else a label track beside each recording.
std::optional<Lists> read_own_labels(const fs::path& folder, std::vector<std::string>& left_out) {
  Lists lists;
  const fs::path audio = fs::is_directory(folder / "audio") ? folder / "audio" : folder;
  for (const fs::path& table : tables_in(folder, left_out)) {
    if (metrics::Sheet(table).find_column("event_labels")) {
      lists.weak.append_range(read_tagged(table, audio));
    } else {
      append_timed(lists.strong, table, audio);
    }
  }
  std::set<fs::path> listed;
  for (const List* list : {&lists.strong, &lists.weak}) {
    for (const Recording& recording : *list) listed.insert(recording.path.lexically_normal());
  }

  // A few tracks among the folders of several classes are strays.
  const std::vector<fs::path> files = audio_files_in(folder);
  std::set<fs::path> parents;
  for (const fs::path& file : files)
    parents.insert(*(file.lexically_relative(folder).parent_path() / ".").begin());
  const auto tracks =
      std::ranges::count_if(files, [](const fs::path& file) { return fs::exists(track_of(file)); });
  const bool by_class =
      listed.empty() && parents.size() > 1 && !parents.contains(".") && 2 * tracks < std::ssize(files);

  for (const fs::path& file : files) {
    const bool in_table = listed.contains(file.lexically_normal());
    if (!fs::exists(track_of(file))) {
      if (!in_table) lists.unlabelled.push_back({file});
    } else if (in_table || by_class) {
      left_out.push_back(std::format("Left out \"{}\": {} labels its recording.", track_of(file).native(),
                                     in_table ? "a table" : "the folder's name"));
    } else {
      lists.strong.push_back({file, metrics::read_audacity_labels(track_of(file))});
    }
  }
  if (lists.strong.empty() && lists.weak.empty()) return std::nullopt;
  lists.held_out_strong = hold_out(lists.strong);
  lists.held_out_weak = hold_out(lists.weak);
  return lists;
}

}  // namespace

std::optional<Lists> read_lists(const fs::path& folder, std::vector<std::string>& left_out) {
  if (!fs::is_directory(folder)) fail("The data folder \"{}\" does not exist.", folder.native());
  if (fs::exists(folder / "clips.tsv")) return std::nullopt;
  const bool desed = fs::is_directory(folder / "dcase_synth") ||
                     fs::is_directory(folder / "metadata/train") ||
                     fs::is_directory(folder / "dataset/metadata");
  return desed ? read_desed(folder) : read_own_labels(folder, left_out);
}

}  // namespace sed::training
