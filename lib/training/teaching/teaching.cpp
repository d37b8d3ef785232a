#include "training/teaching/teaching.h"

#include <algorithm>
#include <ranges>

#include "audio/find.h"
#include "common/fail.h"
#include "common/files.h"
#include "common/text.h"
#include "model/locate.h"
#include "sed/names.h"
#include "training/teaching/draft.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kLongestLabel = 200;
constexpr std::size_t kMostRecordings = 200;  // for one class

bool is_model(const fs::path& folder) { return fs::exists(folder / Manifest::kFileName); }

void check_request(const TeachingRequest& request) {
  const std::string& label = request.label;
  if (has_media_extension(label))
    fail("\"{}\" looks like a recording. Give the sound's label first, and then its files.",
         printable(label));
  if (label.size() > kLongestLabel || printable(label) != label ||
      (label.find_first_not_of(' ') == std::string::npos && !request.recordings.empty()))
    fail("A label must be 1 to {} bytes of UTF-8 without control characters.", kLongestLabel);
  const bool rebases = label.empty() && !request.base.empty() && is_model(request.output);
  if (request.recordings.empty() && !rebases)
    fail("Give a label, and recordings of the sound or --not recordings of what it must ignore.");
  if (fs::exists(request.output) && !is_model(request.output) &&
      !(fs::is_directory(request.output) && fs::is_empty(request.output)))
    fail("\"{}\" is neither a model nor an empty folder.", request.output.native());
}

std::vector<fs::path> files_in(const fs::path& path, const TeachingRequest& request) {
  if (!fs::is_directory(path)) return {path};
  audio::Found found = audio::find_recordings(path);
  for (const audio::LeftOut& left_out : found.left_out) {
    if (left_out.is_fault) fail("{}", left_out.reason);
    request.note(left_out.reason);
  }
  if (found.files.empty()) fail("There is no recording in \"{}\".", path.native());
  return std::move(found.files);
}

void add_recordings(Examples& examples, const std::string& label, const TeachingRequest& request) {
  std::vector<std::pair<fs::path, Role>> files;
  for (const auto& [path, role] : request.recordings) {
    for (const fs::path& file : files_in(path, request)) files.emplace_back(file, role);
  }
  if (files.size() > kMostRecordings) {
    fail(
        "Teaching takes at most {} recordings at a time, and these are {}. With so much data, use: sedlab "
        "train custom",
        kMostRecordings, files.size());
  }
  std::vector<std::string> silent;
  for (const auto& [file, role] : files) {
    request.tick();
    const Cut cut = cut_recording(file, role, label);
    std::ranges::for_each(audio_notes(file), [&](const std::string& note) {
      request.note(std::format("\"{}\": {}", file.native(), note));
    });
    std::ranges::for_each(cut.notes, request.note);
    if (cut.excerpts.empty()) {
      silent.push_back(std::format("\"{}\"", file.native()));
    } else {
      const std::size_t before = examples.recordings().size();
      examples.add(label, role, file, cut);
      if (examples.recordings().size() == before)
        request.note(std::format("The audio of \"{}\" was given before. It counts once, as it is given now.",
                                 file.native()));
    }
  }
  if (silent.size() == files.size())
    fail("There is only silence in {}. Check the microphone, and record again.", joined(silent, ", "));
  if (!silent.empty())
    request.note(std::format("Left out {}: there is only silence in it.", joined(silent, ", ")));
}

bool has_sound(const Examples& examples, const std::string& label) {
  return std::ranges::any_of(examples.recordings(), [&](const Examples::Recording& recording) {
    return recording.label == label && recording.role == Role::sound;
  });
}

/// Gives the draft the base that is asked for. Returns whether it had another before.
bool settle_base(const Draft& draft, const TeachingRequest& request) {
  const bool existed = is_model(draft.path());
  if (existed && request.base.empty()) return false;
  const fs::path base = find_model(request.base.empty() ? "default" : request.base);
  if (existed) {
    const TaughtModel before(draft.path());
    const TaughtModel after(base);
    if (before.shares_base_with(after)) return false;
    for (const std::string& label : before.classes().labels) {
      if (!std::ranges::contains(after.classes().labels, label) && !has_sound(before.examples, label))
        fail("The model \"{}\" lacks the class {}, which \"{}\" would lose.", request.base, label,
             request.output.native());
    }
  }
  TaughtModel::adopt(draft.path(), base);
  return existed;
}

}  // namespace

std::vector<Findings> teach(const TeachingRequest& request) {
  check_request(request);
  const bool existed = is_model(request.output);
  if (existed) Manifest::load(request.output);  // so that its errors name the folder, and not the draft
  Draft draft(request.output);
  const bool rebased = settle_base(draft, request);
  TaughtModel model(draft.path());
  const Listener listener(draft.path(), file_inside(draft.path(), Negatives::kFileName),
                          existed && !rebased    ? request.output.native()
                          : request.base.empty() ? "default"
                                                 : request.base);

  std::vector<std::string> labels;
  if (rebased || model.is_stale(listener.negatives())) {
    labels = model.examples.labels();
    for (const std::string& label : model.classes().labels) {
      if (!model.is_built_in(label) && !has_sound(model.examples, label))
        fail(
            "The examples of {} are no longer in \"{}\", so it cannot be taught again. Remove it with "
            "--forget.",
            label, request.output.native());
    }
    // None may stay as it was fitted, while the others are tried out.
    for (const std::string& label : labels) model.unlearn(label);
  }
  if (!request.label.empty()) {
    std::vector<std::string> known = model.classes().labels;
    known.append_range(labels | std::views::filter([&](const std::string& label) {
                         return !std::ranges::contains(model.classes().labels, label);
                       }));
    const std::optional<std::size_t> found = find_label(request.label, known);
    const std::string label = found ? known[*found] : request.label;
    const bool is_new =
        !found && !std::ranges::contains(request.recordings | std::views::values, Role::sound);
    if (is_new) index_of_label(label, known);
    add_recordings(model.examples, label, request);
    if (!model.is_built_in(label) && !has_sound(model.examples, label))
      fail("No recording of {} itself is left. Give one, or remove the class with --forget.", label);
    if (!std::ranges::contains(labels, label)) labels.push_back(label);
  }

  std::vector<Findings> findings;
  for (const std::string& label : labels)
    findings.push_back(teach_class(model, label, listener, request.tick));
  request.tick();
  draft.commit();
  return findings;
}

std::string forget(const fs::path& folder, const std::string& typed) {
  if (!is_model(folder))
    fail("\"{}\" is not a model: there is no {} in it.", folder.native(), Manifest::kFileName);
  Draft draft(folder);
  TaughtModel model(draft.path());
  std::string label = model.classes().labels[index_of_label(typed, model.classes().labels)];
  if (model.is_built_in(label) && !std::ranges::contains(model.examples.labels(), label))
    fail("{} is built in, and has no corrections to forget.", label);
  model.unlearn(label);
  model.examples.forget(label);
  model.save();
  draft.commit();
  return label;
}

}  // namespace sed::training
