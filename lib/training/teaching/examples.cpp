#include "training/teaching/examples.h"

#include <algorithm>
#include <ranges>

#include "common/fail.h"
#include "common/files.h"
#include "common/table.h"
#include "sed/names.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

constexpr const char* kIndex = "index.toml";
constexpr std::size_t kIdLength = 16;

std::vector<std::string> role_names() { return {"sound", "not", "room"}; }

/// They are recordings of someone's home.
void make_private_folder(const fs::path& folder) {
  if (fs::create_directory(folder)) fs::permissions(folder, fs::perms::others_all, fs::perm_options::remove);
}

}  // namespace

Examples::Examples(const fs::path& model) : folder_(model / kFolder) {
  if (!fs::exists(folder_ / kIndex)) return;
  const Table index = Table::load(folder_ / kIndex);
  for (const Table& entry : index.tables("recordings")) {
    recordings_.push_back({.label = entry.text("label"),
                           .role = static_cast<Role>(entry.choice("role", role_names())),
                           .source = entry.text("source"),
                           .id = entry.text("id"),
                           .excerpts = entry.integer("excerpts", {1, 1000})});
    if (recordings_.back().id.find_first_not_of("0123456789abcdef") != std::string::npos)
      entry.reject("id", "must be hexadecimal digits");
  }
  const Table earlier = index.table("lookaheads");
  for (const std::string& label : earlier.keys())
    lookaheads[label] = to_samples(earlier.number(label, {0, 5}));
  index.reject_unread();
}

void Examples::save() const {
  Table index;
  for (const Recording& recording : recordings_) {
    Table entry;
    entry.set_text("label", recording.label);
    entry.set_text("role", role_names()[std::to_underlying(recording.role)]);
    entry.set_text("source", recording.source);
    entry.set_text("id", recording.id);
    entry.set_number("excerpts", recording.excerpts);
    index.add_table("recordings", entry);
  }
  Table earlier;
  for (const auto& [label, lookahead] : lookaheads) earlier.set_number(label, to_seconds(lookahead));
  if (!lookaheads.empty()) index.set_table("lookaheads", earlier);
  make_private_folder(folder_);
  replace_file(folder_ / kIndex, index.document());
}

std::vector<std::string> Examples::labels() const {
  std::vector<std::string> labels;
  for (const Recording& recording : recordings_) {
    if (!std::ranges::contains(labels, recording.label)) labels.push_back(recording.label);
  }
  return labels;
}

fs::path Examples::path_of(const Recording& recording, int excerpt, const char* extension) const {
  return folder_ / std::format("{}-{}.{}", recording.id, excerpt, extension);
}

std::vector<Excerpt> Examples::excerpts_of(const Recording& recording) const {
  std::vector<Excerpt> excerpts;
  for (int i = 0; i < recording.excerpts; ++i) {
    Excerpt& excerpt = excerpts.emplace_back(read_audio(path_of(recording, i, "wav")));
    if (recording.role != Role::sound) continue;
    const fs::path track = path_of(recording, i, "txt");
    excerpt = Excerpt::of(excerpt.audio, metrics::read_audacity_labels(track)["sound"],
                          {0, to_seconds(std::ssize(excerpt.audio))});
    if (excerpt.spans.empty()) fail("\"{}\" marks no sound.", track.native());
  }
  return excerpts;
}

void Examples::remove_if(const std::function<bool(const Recording&)>& unwanted) {
  for (const Recording& recording : recordings_ | std::views::filter(unwanted)) {
    for (int i = 0; i < recording.excerpts; ++i) {
      for (const char* extension : {"wav", "txt"}) fs::remove(path_of(recording, i, extension));
    }
  }
  std::erase_if(recordings_, unwanted);
}

void Examples::store(Recording recording, std::span<const Excerpt> excerpts) {
  remove_if([&](const Recording& earlier) { return earlier.id == recording.id; });
  make_private_folder(folder_);
  recording.excerpts = 0;
  for (const Excerpt& excerpt : excerpts) {
    write_wav(path_of(recording, recording.excerpts, "wav"), excerpt.audio);
    std::string track;
    for (const auto& [onset, offset] : excerpt.spans)
      track += std::format("{:.6f}\t{:.6f}\tsound\n", onset, offset);
    if (recording.role == Role::sound) replace_file(path_of(recording, recording.excerpts, "txt"), track);
    ++recording.excerpts;
  }
  recordings_.push_back(std::move(recording));
}

void Examples::add(const std::string& label, Role role, const fs::path& file, const Cut& cut) {
  const std::string digest =
      sha256(std::format("{} {} {}", sha256(MappedFile(file).bytes()), cut.is_rest, label));
  store({.label = label,
         .role = role,
         .source = printable(file.filename().native()),
         .id = digest.substr(0, kIdLength)},
        cut.excerpts);
}

void Examples::add_all(const Examples& other) {
  for (const Recording& recording : other.recordings_) store(recording, other.excerpts_of(recording));
  lookaheads = other.lookaheads;
}

void Examples::forget(const std::string& label) {
  remove_if([&](const Recording& recording) { return recording.label == label; });
  lookaheads.erase(label);
}

}  // namespace sed::training
