#pragma once

#include "nets/weights.h"
#include "training/recipe.h"

namespace sed::training {

/// AdamW. With `muon`, each large matrix instead takes its momentum made orthogonal, which needs fewer steps.
class Optimiser {
 public:
  /// `saved` may hold the moments of an earlier run.
  Optimiser(const nets::Tensors& weights, const TrainingSettings& settings, const nets::Tensors& saved);

  /// Applies the gradients and clears them. `step` counts from 0.
  void apply(std::int64_t step, double rate);
  const nets::Tensors& moments() const { return moments_; }

 private:
  struct Parameter {
    at::Tensor value, mean;
    at::Tensor square;  // undefined for Muon
    double decay;
  };

  bool bfloat16_;
  std::vector<Parameter> parameters_;
  nets::Tensors moments_;
};

}  // namespace sed::training
