#pragma once

#include "training/learning/batches.h"

namespace sed::training {

/// The terms of one step's loss, already weighted. Those that do not apply are undefined.
struct Losses {
  at::Tensor strong, weak, unlabelled, distillation;

  at::Tensor total() const;
};

/// All that a step's loss depends on.
struct Objective {
  const TrainingSettings& settings;
  const nets::Network& student;
  /// The mean teacher, or the finished member that teaches. Null in the other regimes.
  const nets::Network* teacher;
  const DistillationHead* distillation_head;
  const nets::TrainingMode& mode;
  std::int64_t step;

  Losses losses(const Batch& batch, Random& random) const;
};

}  // namespace sed::training
