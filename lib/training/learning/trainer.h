#pragma once

#include <functional>

#include "training/recipe.h"

namespace sed::training {

/// How a network does on the held-out clips. A figure without clips for it is 0.
struct Validation {
  double intersection_f1 = 0;
  double tagging_f1 = 0;
  double psds1 = 0;
  double psds2 = 0;

  /// What the paper selects by.
  double objective() const { return intersection_f1 + tagging_f1; }
};

/// A step that a member has taken.
struct Progress {
  std::string member;
  std::int64_t step = 0, steps = 0, epoch = 0;
  double labelled_loss = 0, unlabelled_loss = 0, distillation_loss = 0;
  /// At the end of an epoch.
  std::optional<Validation> validation;
  /// How long the step had to wait for its batch.
  double waited_seconds = 0;
};

struct TrainingJob {
  /// May be empty if no member takes a step.
  std::filesystem::path data;
  std::filesystem::path output;
  /// Empty: all.
  std::string member;
  std::string device = "cpu";
  /// Return false to save a checkpoint and stop.
  std::function<bool(const Progress&)> on_step;
  std::function<void(const std::string&)> on_note;
};

/// Makes the members that are not finished yet. Returns whether the output is now a whole model.
/// Members that wait for no other train side by side, so that each batch is made once. Each comes out the
/// same as it would alone.
bool train(const Recipe& recipe, const TrainingJob& job);

}  // namespace sed::training
