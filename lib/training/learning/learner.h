#pragma once

#include "training/learning/losses.h"
#include "training/learning/model_folder.h"
#include "training/learning/optimiser.h"
#include "training/learning/trainer.h"

namespace sed::training {

/// One member in training. It takes up its checkpoint if there is one.
class Learner {
 public:
  Learner(const ModelFolder& folder, const Dataset& dataset, std::size_t member);

  void add_needs(Batches::Needs& needs) const;
  /// Must be called before the first step.
  void prepare(const Batches& batches);

  std::int64_t next_step() const { return step_; }
  bool is_done() const {
    return step_ >= steps_ || (settings_.patience > 0 && stale_epochs_ >= settings_.patience);
  }
  /// Takes a step. After an epoch's last one, it is also judged on the held-out clips.
  Progress learn(const Batch& batch, const Batches& batches);
  void save_checkpoint() const;
  /// Stores the final weights, and those of the members that are copies from this run.
  void finish() const;

 private:
  double rate() const;
  void update_mean_teacher() const;
  Validation end_epoch(const Batches& batches);
  /// The members that are copies from this run, and last this one, whose finishing removes the checkpoint.
  std::vector<std::size_t> products() const;
  const nets::Tensors& weights_for(std::size_t member) const;

  const ModelFolder& folder_;
  const Dataset& dataset_;
  std::size_t member_;
  const TrainingSettings& settings_;
  const std::string& name_;
  std::int64_t epoch_steps_ = 0, steps_ = 0;

  // What a checkpoint holds.
  ModelFolder::Metadata saved_metadata_;
  nets::Tensors saved_;
  std::int64_t step_ = 0;
  int stale_epochs_ = 0;
  double best_objective_ = -1;
  std::map<std::size_t, nets::Tensors> kept_;  // by member

  std::optional<nets::Weights> weights_, head_weights_, teacher_weights_;
  std::unique_ptr<nets::Network> student_, teacher_;
  std::optional<DistillationHead> distillation_head_;
  std::optional<Optimiser> optimiser_;
};

}  // namespace sed::training
