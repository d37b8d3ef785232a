#include "training/data/dataset.h"

#include <algorithm>
#include <set>

#include "common/fail.h"
#include "metrics/sheet.h"
#include "training/data/recordings.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

using List = std::vector<Recording>;

/// The files of a folder whose labels are ready-made.
struct Lists {
  List strong, weak, unlabelled, held_out_strong, held_out_weak;
};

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

std::vector<fs::path> tables_in(const fs::path& folder) {
  std::vector<fs::path> tables;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const bool table = (file.extension() == ".tsv" || file.extension() == ".csv") &&
                       !file.filename().native().starts_with('.');
    if (table && !metrics::Sheet(file).find_column("duration")) tables.push_back(file);
  }
  return tables;
}

/// Tables of timed labels or of tags, or else a label track beside each recording.
Lists read_own_labels(const fs::path& folder) {
  Lists lists;
  const fs::path audio = fs::is_directory(folder / "audio") ? folder / "audio" : folder;
  for (const fs::path& table : tables_in(folder)) {
    if (metrics::Sheet(table).find_column("event_labels")) {
      std::ranges::move(read_tagged(table, audio), std::back_inserter(lists.weak));
    } else {
      append_timed(lists.strong, table, audio);
    }
  }
  std::set<fs::path> listed;
  for (const List* list : {&lists.strong, &lists.weak}) {
    for (const Recording& recording : *list) listed.insert(recording.path.lexically_normal());
  }
  for (const fs::path& file : audio_files_in(folder)) {
    const fs::path track = fs::path(file).replace_extension(".txt");
    if (listed.contains(file.lexically_normal())) continue;
    if (fs::exists(track)) {
      lists.strong.push_back({file, metrics::read_audacity_labels(track)});
    } else {
      lists.unlabelled.push_back({file});
    }
  }
  lists.held_out_strong = hold_out(lists.strong);
  lists.held_out_weak = hold_out(lists.weak);
  return lists;
}

/// Nothing for a folder of isolated clips.
std::optional<Lists> read_lists(const fs::path& folder) {
  if (!fs::is_directory(folder)) fail("The data folder \"{}\" does not exist.", folder.native());
  if (fs::exists(folder / "clips.tsv")) return std::nullopt;
  const bool desed = fs::is_directory(folder / "dcase_synth") ||
                     fs::is_directory(folder / "metadata/train") ||
                     fs::is_directory(folder / "dataset/metadata");
  Lists lists = desed ? read_desed(folder) : read_own_labels(folder);
  if (desed || !lists.strong.empty() || !lists.weak.empty()) return lists;
  return std::nullopt;
}

}  // namespace

std::vector<std::string> Dataset::labels_in(const fs::path& folder) {
  const std::optional<Lists> lists = read_lists(folder);
  std::set<std::string> labels;
  if (lists) {
    for (const List* list : {&lists->strong, &lists->weak, &lists->held_out_strong, &lists->held_out_weak}) {
      for (const Recording& recording : *list) {
        for (const auto& entry : recording.annotation) labels.insert(entry.first);
      }
    }
  } else {
    std::ranges::move(ClipLibrary::labels_in(folder), std::inserter(labels, labels.end()));
  }
  if (labels.empty()) fail("There is no labelled audio in \"{}\".", folder.native());
  return {labels.begin(), labels.end()};
}

Dataset Dataset::open(const fs::path& folder, const std::vector<std::string>& labels,
                      const MixSettings& mix) {
  if (const std::optional<Lists> lists = read_lists(folder)) {
    const auto source = [&](const List& list) {
      return list.empty() ? nullptr : std::make_shared<Recordings>(list, labels);
    };
    return {source(lists->strong), source(lists->weak), source(lists->unlabelled),
            source(lists->held_out_strong), source(lists->held_out_weak)};
  }
  using enum ClipLibrary::Split;
  const auto mixer = std::make_shared<Mixer>(std::make_shared<ClipLibrary>(folder, labels, train), mix);
  Dataset dataset{mixer, mixer, mixer};
  auto spare = std::make_shared<ClipLibrary>(folder, labels, held_out);
  if (!std::ranges::all_of(spare->targets, &ClipLibrary::Groups::empty)) {
    MixSettings plain = mix;
    plain.variety = 0;
    dataset.held_out_strong = std::make_shared<Mixer>(std::move(spare), plain);
  }
  return dataset;
}

}  // namespace sed::training
