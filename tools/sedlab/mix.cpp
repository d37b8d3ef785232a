#include <algorithm>
#include <format>
#include <set>

#include "common/fail.h"
#include "common/files.h"
#include "common/text.h"
#include "common/thread_limit.h"
#include "events/formats.h"
#include "sed/names.h"
#include "sedlab/commands.h"
#include "shared/status_line.h"
#include "training/data/survey.h"
#include "training/mixing/mixer.h"
#include "training/recipe.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using training::ClipLibrary;

/// The scenes of one part of DESED, and the tables that could describe them.
struct Part {
  std::string timed = "filename\tonset\toffset\tevent_label\n";
  std::string durations = "filename\tduration\n";
  std::string tags = "filename\tevent_labels\n";
  std::string names = "filename\n";

  void add(const std::string& name, const training::Example& scene, const std::vector<std::string>& labels) {
    std::vector<std::string> present;
    for (std::size_t c = 0; c < labels.size(); ++c) {
      for (const metrics::Span& span : scene.events[c]) {
        timed +=
            std::format("{}\t{:.3f}\t{:.3f}\t{}\n", name, span.onset, span.offset, table_field(labels[c]));
      }
      if (!scene.events[c].empty()) present.push_back(labels[c]);
    }
    if (present.empty()) timed += name + "\t\t\t\n";
    durations += std::format("{}\t{}\n", name, to_seconds(std::ssize(scene.audio)));
    tags += std::format("{}\t{}\n", name, table_field(joined(present, ",")));
    names += name + "\n";
  }
};

/// Whether a class may be present, other than at the faint edges of its events.
bool is_in_doubt(const training::Example& scene) {
  for (std::size_t c = 0; c < scene.unsure.size(); ++c) {
    for (const metrics::Span& span : scene.unsure[c]) {
      if (span.length() > 0 && metrics::overlap(span, scene.events[c]) == 0) return true;
    }
  }
  return false;
}

class Studio {
 public:
  explicit Studio(const MixCommand& command) : command_(command) {
    if (!fs::is_directory(command.data)) fail("The data folder \"{}\" does not exist.", command.data);
    if (fs::exists(command.output) && !fs::is_empty(command.output))
      fail("The folder \"{}\" is not empty.", command.output);
    const auto data_labels = [&] { return training::Survey::of(command.data).labels; };
    if (command.recipe.empty()) {
      Table table = Table::parse("", "--set");
      for (const std::string& assignment : command.assignments) table.assign(assignment);
      labels_ = data_labels();
      settings_ = training::MixSettings::read(table.table("mix"), labels_);
      table.reject_unread();
    } else {
      const auto recipe =
          training::Recipe::load(training::find_recipe(command.recipe), command.assignments, data_labels);
      labels_ = recipe.manifest.classes.labels;
      settings_ = recipe.mix;
    }
    for (const std::string& label : command.classes) listed_.insert(index_of_label(label, labels_));
    const auto comma = std::ranges::find_if(
        labels_, [](const std::string& label) { return label.find(',') != std::string::npos; });
    if (command.weak > 0 && comma != labels_.end())
      fail("DESED's table of tags cannot hold the comma in \"{}\".", *comma);
  }

  Part mix(ClipLibrary::Split split, const std::string& prefix, int count, const fs::path& folder) {
    auto& library = libraries_[split];
    if (!library) library = std::make_shared<ClipLibrary>(command_.data, labels_, split, settings_.held_out);
    const training::Mixer mixer(library, settings_);
    const std::uint64_t seed = training::Random(command_.seed, "mix " + prefix, 0).bits();
    Part part;
    for (int made = 0, index = 0; made < count; ++index) {
      training::Example scene = mixer.example(seed, index, to_samples(command_.seconds));
      for (std::size_t c = 0; c < labels_.size(); ++c) {
        if (!listed_.empty() && !listed_.contains(c)) scene.events[c] = scene.unsure[c] = {};
      }
      // The tables cannot say "unsure", so such a scene is passed over, as long as there are others.
      if (is_in_doubt(scene) && index < 20 * (made + 1)) continue;
      const std::string name = std::format("{}{:06}.wav", prefix, made++);
      training::write_wav(folder / name, scene.audio);
      part.add(name, scene, labels_);
      status_.show(
          std::format("{} {} of {} {} scenes", progress_bar(1.0 * made / count), made, count, prefix));
    }
    return part;
  }

 private:
  const MixCommand& command_;
  std::vector<std::string> labels_;
  std::set<std::size_t> listed_;  // empty: all
  training::MixSettings settings_;
  std::map<ClipLibrary::Split, std::shared_ptr<const ClipLibrary>> libraries_;
  StatusLine status_;
};

}  // namespace

void MixCommand::run() const {
  constexpr auto kTrain = ClipLibrary::Split::train;
  const ThreadLimit one_thread(1);  // a scene's transforms are too small to share out
  Studio studio(*this);
  const fs::path root = output;
  const auto mix_synthetic = [&](ClipLibrary::Split split, const std::string& prefix, int count,
                                 const std::string& part) {
    if (count == 0) return;
    const fs::path set = fs::path(part) / ("synthetic21_" + part);
    const Part made = studio.mix(split, prefix, count, root / "dcase_synth/audio" / set / "soundscapes");
    replace_file(root / "dcase_synth/metadata" / set / "soundscapes.tsv", made.timed);
    replace_file(root / "dcase_synth/metadata" / set / "durations.tsv", made.durations);
  };
  mix_synthetic(ClipLibrary::Split::held_out, "held_out", held_out, "validation");
  mix_synthetic(kTrain, "strong", strong, "train");
  if (weak > 0)
    replace_file(root / "metadata/train/weak.tsv",
                 studio.mix(kTrain, "weak", weak, root / "audio/train/weak").tags);
  if (unlabelled > 0) {
    const Part made = studio.mix(kTrain, "unlabelled", unlabelled, root / "audio/train/unlabel_in_domain");
    replace_file(root / "metadata/train/unlabel_in_domain.tsv", made.names);
  }
}

}  // namespace sed::tools
