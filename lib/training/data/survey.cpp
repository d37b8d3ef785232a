#include "training/data/survey.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "audio/find.h"
#include "common/fail.h"
#include "common/files.h"
#include "sed/names.h"
#include "training/data/audio_file.h"
#include "training/data/clip_list.h"
#include "training/data/layouts.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

/// Names the files that training will not hear. `known` are those that the labels account for.
void note_unused(const fs::path& folder, const std::set<fs::path>& known, std::vector<std::string>& notes) {
  constexpr std::size_t kMostNamed = 5;
  std::map<std::string, std::vector<fs::path>> by_reason;
  const audio::Found found = audio::find_recordings(folder);
  for (const audio::LeftOut& item : found.left_out) {
    if (!known.contains(item.path.lexically_normal())) by_reason[item.reason].push_back(item.path);
  }
  for (const fs::path& file : found.files) {
    if (!known.contains(file.lexically_normal())) by_reason["No table or class has it."].push_back(file);
  }
  for (const auto& [reason, paths] : by_reason) {
    for (const fs::path& path : paths | std::views::take(kMostNamed))
      notes.push_back(std::format("Left out \"{}\": {}", path.native(), reason));
    if (paths.size() > kMostNamed)
      notes.back() += std::format(" Likewise {} more.", paths.size() - kMostNamed);
  }
}

std::vector<Recording> recordings_in(const fs::path& folder, std::vector<std::string>& left_out) {
  std::vector<Recording> recordings;
  std::set<fs::path> known;
  if (const std::optional<Lists> lists = read_lists(folder, left_out)) {
    for (const auto* list :
         {&lists->strong, &lists->weak, &lists->unlabelled, &lists->held_out_strong, &lists->held_out_weak})
      recordings.append_range(*list);
  } else {
    for (const ClipEntry& entry : read_clip_list(folder)) {
      if (entry.valid) {
        known.insert(entry.path.lexically_normal());
        continue;
      }
      Recording& recording = recordings.emplace_back(Recording{entry.path});
      for (const std::string& label : entry.labels) recording.annotation[label] = {};
    }
    if (!known.empty())
      left_out.push_back(std::format("Left out {} clips of splits other than train.", known.size()));
  }
  for (const Recording& recording : recordings) {
    if (!known.insert(recording.path.lexically_normal()).second) continue;
    for (const std::string& note : audio_notes(recording.path))
      left_out.push_back(std::format("\"{}\": {}", recording.path.native(), note));
  }
  note_unused(folder, known, left_out);
  return recordings;
}

std::string fingerprint_of(const std::vector<Recording>& recordings, const fs::path& folder) {
  std::string all;
  for (const Recording& recording : recordings) {
    std::error_code missing;  // which is reported when it is opened
    all += std::format("\n{} {}", recording.path.lexically_relative(folder).native(),
                       fs::file_size(recording.path, missing));
    for (const auto& [label, spans] : recording.annotation) {
      all += "\t" + label;
      for (const metrics::Span& span : spans) all += std::format(" {} {}", span.onset, span.offset);
    }
  }
  return sha256(all);
}

}  // namespace

Survey Survey::of(const fs::path& folder) {
  std::vector<std::string> notes;
  const std::vector<Recording> recordings = recordings_in(folder, notes);

  std::map<std::string, std::map<std::string, int>> files;  // by key, then by spelling
  for (const Recording& recording : recordings) {
    for (const std::string& label : std::views::keys(recording.annotation)) ++files[label_key(label)][label];
  }
  std::map<std::string, int> classes;
  for (const auto& spellings : std::views::values(files)) {
    const std::string& label =
        std::ranges::max_element(spellings, {}, [](const auto& entry) { return entry.second; })->first;
    for (const auto& [spelling, count] : spellings) {
      classes[label] += count;
      if (spelling != label) notes.push_back(std::format("\"{}\" counts as \"{}\".", spelling, label));
    }
  }
  if (classes.empty()) fail("There is no labelled audio in \"{}\".", folder.native());

  Survey survey{.labels = std::ranges::to<std::vector>(std::views::keys(classes)),
                .fingerprint = fingerprint_of(recordings, folder)};
  for (const auto& [label, count] : classes)
    survey.lines.push_back(std::format("{:>7} with {}", count, label));
  survey.unlabelled =
      std::ranges::count_if(recordings, [](const Recording& one) { return one.annotation.empty(); });
  survey.lines.insert(survey.lines.begin(), std::format("{:>7} recordings, {} of them without a label",
                                                        recordings.size(), survey.unlabelled));
  survey.lines.append_range(notes);
  return survey;
}

}  // namespace sed::training
