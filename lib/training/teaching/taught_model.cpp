#include "training/teaching/taught_model.h"

#include <algorithm>
#include <ranges>

#include "common/files.h"
#include "engine/pattern_member.h"
#include "model/locate.h"
#include "training/teaching/fitting.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

// The settings of a taught class.
constexpr float kThreshold = 0.5;
constexpr double kMedianSeconds = 0.12;
constexpr double kHoldSeconds = 1;
constexpr double kLeadSeconds = 1;

/// The files that make a model, beside its examples.
std::vector<std::string> files_of(const fs::path& model) {
  std::vector<std::string> files{Manifest::kFileName, Negatives::kFileName, "README.md"};
  for (const MemberSpec& member : Manifest::load(model).members) files.push_back(member.weights_file());
  return files;
}

/// Calls `visit` with each of the lists that have an entry for every class, and the entry of a taught one.
void for_each_setting(Classes& classes, const std::string& label, const auto& visit) {
  visit(classes.labels, label);
  visit(classes.lookaheads, to_samples(kLookaheadSeconds));
  visit(classes.medians, to_samples(kMedianSeconds));
  visit(classes.thresholds, kThreshold);
  visit(classes.bridges, Samples{0});
  visit(classes.holds, to_samples(kHoldSeconds));
  visit(classes.min_durations, Samples{0});
  visit(classes.leads, Samples{0});
  visit(classes.alerts, true);
}

std::int64_t position_of(const std::string& label, const Classes& classes) {
  return std::ranges::find(classes.labels, label) - classes.labels.begin();
}

}  // namespace

TaughtModel::TaughtModel(fs::path folder)
    : examples(folder),
      folder_(std::move(folder)),
      base_(Manifest::load(folder_)),
      heads_{{.name = "taught", .architecture = MemberSpec::kHead, .combine = Combining::max}},
      vetoes_{{.name = "taught-vetoes", .architecture = MemberSpec::kHead, .combine = Combining::veto}},
      patterns_{
          {.name = "taught-patterns", .architecture = MemberSpec::kPatterns, .combine = Combining::max}} {
  for (Part* part : {&heads_, &vetoes_, &patterns_}) {
    const auto found = std::ranges::find(base_.members, part->spec.name, &MemberSpec::name);
    if (found == base_.members.end() || found->is_network()) continue;
    part->spec = *found;
    part->spec.labels = base_.labels_of(*found);
    part->weights = read_matrices(file_inside(folder_, found->weights_file()));
    base_.members.erase(found);
  }
  for (const std::string& label : classes().labels) {
    const auto scores_it = [&](const MemberSpec& member) {
      return std::ranges::contains(base_.labels_of(member), label);
    };
    if (std::ranges::any_of(base_.members, scores_it)) built_in_.push_back(label);
  }
  for (MemberSpec& member : base_.members) member.labels = base_.labels_of(member);
}

void TaughtModel::adopt(const fs::path& folder, const fs::path& base) {
  if (fs::exists(folder / Manifest::kFileName)) {
    for (const std::string& file : files_of(folder)) fs::remove(folder / file);
  }
  for (const std::string& file : files_of(base)) {
    if (fs::exists(base / file)) replace_file(folder / file, MappedFile(file_inside(base, file)).bytes());
  }
  Examples examples(folder);
  examples.add_all(Examples(base));
  examples.save();
}

void TaughtModel::save() const {
  Manifest manifest = base_;
  if (classes().labels != built_in_) manifest.labels_from.clear();
  for (const Part* part : {&heads_, &vetoes_, &patterns_}) {
    const fs::path file = folder_ / part->spec.weights_file();
    if (part->spec.labels.empty()) {
      if (!std::ranges::contains(base_.members, part->spec.name, &MemberSpec::name)) fs::remove(file);
      continue;
    }
    write_matrices(file, part->weights);
    manifest.members.push_back(part->spec);
  }
  for (MemberSpec& member : manifest.members) {
    if (member.labels == classes().labels) member.labels.clear();
  }
  manifest.save(folder_);
  examples.save();
}

bool TaughtModel::shares_base_with(const TaughtModel& other) const {
  return built_in_ == other.built_in_ &&
         std::ranges::equal(
             base_.members, other.base_.members, [&](const MemberSpec& a, const MemberSpec& b) {
               return a.name == b.name && MappedFile(folder_ / a.weights_file()).bytes() ==
                                              MappedFile(other.folder_ / b.weights_file()).bytes();
             });
}

bool TaughtModel::is_stale(const Negatives& negatives) const {
  return std::ranges::any_of(std::array{&heads_, &vetoes_}, [&](const Part* part) {
    const auto found = part->weights.find("whitening");
    return found != part->weights.end() && found->second != negatives.whitening;
  });
}

void TaughtModel::erase_weights(const std::string& label) {
  for (Part* part : {&heads_, &vetoes_, &patterns_}) {
    std::erase(part->spec.labels, label);
    std::erase_if(part->weights, [&](const auto& entry) {
      return entry.first == name_for(entry.first.substr(0, entry.first.find(':')), label);
    });
  }
}

void TaughtModel::set(const std::string& label, const Learnt& learnt, const Negatives& negatives) {
  erase_weights(label);
  Classes& classes = base_.classes;
  if (!std::ranges::contains(classes.labels, label)) {
    for_each_setting(classes, label, [](auto& list, const auto& entry) { list.push_back(entry); });
    // A window takes that long to fill anyway, so waiting for it moves the onset more than the alert.
    if (learnt.patterns.empty()) {
      classes.lookaheads.back() = to_samples(kReachSeconds);
      classes.leads.back() = to_samples(kLeadSeconds);
    }
  }
  const std::int64_t c = position_of(label, classes);
  float anchor = 0;  // the logit of the class's threshold
  if (is_built_in(label)) {
    const float threshold = std::clamp(classes.thresholds[c], 0.02F, 0.98F);
    anchor = std::log(threshold / (1 - threshold));
    if (const Samples needed = to_samples(kLookaheadSeconds);
        classes.lookaheads[c] < needed && !learnt.is_empty())
      examples.lookaheads.emplace(label, std::exchange(classes.lookaheads[c], needed));
  }

  const auto add_head = [&](Part& part, Matrix rows, float shift) {
    if (rows.rows() == 0) return;
    for (std::int64_t row = 0; row < rows.rows(); ++row) rows[row].back() += shift;
    add_to_head(part.spec, part.weights, label, std::move(rows), negatives);
  };
  add_head(heads_, learnt.weight, anchor);
  if (learnt.gate.rows() > 0) heads_.weights[name_for("gate", label)] = learnt.gate;
  add_head(vetoes_, learnt.vetoes, 0);

  if (learnt.patterns.empty()) return;
  patterns_.spec.labels.push_back(label);
  patterns_.weights[name_for("score", label)] = {2,
                                                 {Tunes::kSlope, anchor - Tunes::kSlope * Tunes::kThreshold}};
  for (const bool rival : {false, true}) {
    for (int i = 0; const Matrix& pattern : rival ? learnt.rivals : learnt.patterns)
      patterns_.weights[PatternMember::name_of(rival, i++, label)] = pattern;
  }
}

void TaughtModel::unlearn(const std::string& label) {
  erase_weights(label);
  Classes& classes = base_.classes;
  const std::int64_t c = position_of(label, classes);
  if (c == std::ssize(classes.labels)) return;
  if (!is_built_in(label)) {
    for_each_setting(classes, label,
                     [&](auto& list, const auto& /*entry*/) { list.erase(list.begin() + c); });
  } else if (const auto earlier = examples.lookaheads.extract(label)) {
    classes.lookaheads[c] = earlier.mapped();
  }
}

}  // namespace sed::training
