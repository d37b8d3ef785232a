#pragma once

#include <functional>

#include "model/manifest.h"
#include "training/mixing/mix_settings.h"

namespace sed::training {

/// What a member learns from unlabelled clips.
enum class Regime { supervised, mean_teacher, uda, noisy_student, pseudo_strong };

/// How one member is made: the recipe's [training] table, with the member's own keys over it.
struct TrainingSettings {
  Regime regime = Regime::supervised;
  /// The member that teaches a noisy student or gives pseudo strong labels.
  std::string teacher;
  /// The backbone from which its weights start.
  std::string start_from;
  /// Or the model from whose member of the same name they start.
  std::string start_from_model;

  /// Instead of being trained, it is a copy: of the member of the same name in another model...
  std::string from_model;
  /// ...or of another member's run, taken after an epoch or from its mean teacher.
  std::string from_member;
  int from_epoch = 0;
  bool from_mean_teacher = false;

  int epochs = 0;
  int epoch_steps = 0;  // 0: one pass over the weak clips, or else the strong ones
  int patience = 0;     // 0: never stop early, and keep the last epoch instead of the best
  double rate = 0;
  int warm_up = 0;
  double cool_down = 0;  // the share of all steps over which the rate falls to 0
  double weight_decay = 0;
  bool muon = false;
  bool bfloat16 = false;

  double consistency = 0;  // the weight of the regime's loss...
  int ramp_up = 0;         // ...once this many steps have passed
  double distillation = 0;
  double edges = 0;  // the extra weight of frames near an onset or offset
  double peaks = 0;  // the weight of each class's highest score where it is absent, and where it is present
  double mixup = 0;  // the share of steps
  bool spec_augment = false;
  double live = 0;  // the share of steps on which the GRU sees only a little of the future

  bool is_copy() const { return !from_model.empty() || !from_member.empty(); }
};

/// The recipe's [batch] table, which all its members share.
struct BatchShape {
  Samples length = 0;
  int strong = 0, weak = 0, unlabelled = 0;
  /// The most clips of each kind on which an epoch is judged.
  int held_out = 0;
};

/// A frozen network whose embedding and scores of short patches the members learn to predict.
struct Distillation {
  MemberSpec teacher;
  int classes = 0;
  Samples patch = 0;
  /// For each of the model's classes, the teacher's outputs whose highest stands in for a label that is
  /// unsure.
  std::vector<std::vector<int>> groups = {};
};

struct Recipe {
  /// What the finished model.toml will say.
  Manifest manifest;
  std::vector<TrainingSettings> training;  // for each member
  std::uint64_t seed = 0;
  BatchShape batch;
  MixSettings mix;
  std::optional<Distillation> distillation;
  /// They stand in for other sounds where the data has too few. Empty: none.
  std::filesystem::path negatives;

  /// `assignments` are KEY=VALUE. `data_labels` is asked for the labels of a recipe that lists none.
  static Recipe load(const std::filesystem::path& path, const std::vector<std::string>& assignments,
                     const std::function<std::vector<std::string>()>& data_labels);

  std::size_t index_of_member(const std::string& name) const;
};

/// A recipe's file, given as that or by the name of an installed one, such as "paper/scratch".
std::filesystem::path find_recipe(const std::string& name_or_file);

}  // namespace sed::training
