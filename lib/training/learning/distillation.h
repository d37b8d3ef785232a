#pragma once

#include "nets/network.h"
#include "training/data/example.h"
#include "training/recipe.h"

namespace sed::training {

/// What the teacher makes of each patch of some clips: [clip][patch][channel or output].
struct TeacherView {
  at::Tensor embedding, scores;
};

/// The frozen network of a recipe's [distillation].
class DistillationTeacher {
 public:
  DistillationTeacher(const Recipe& recipe, at::Device device);

  const FrontEnd& front_end() const { return *network_->paths().front().front_end; }
  int embedding_channels() const { return network_->embedding_channels(); }
  /// `frames` is [clip][frame][band].
  TeacherView listen(const at::Tensor& frames) const;
  /// Its scores for the model's classes, as [clip][class][patch]. Undefined if the recipe has no groups.
  at::Tensor class_scores(const TeacherView& view) const;

 private:
  Samples patch_;
  std::unique_ptr<nets::Network> network_;
  at::Tensor groups_;  // [class][output]: 1 for the outputs that stand for a class
};

/// Predicts the teacher's view from a member's embedding. Only training has it.
class DistillationHead {
 public:
  DistillationHead(nets::Weights& weights, const nets::Network& student, int teacher_channels,
                   const Distillation& distillation);

  at::Tensor loss(const at::Tensor& embedding, const TeacherView& target) const;

 private:
  std::int64_t frames_per_patch_;
  std::int64_t parts_;
  at::Tensor embed_weight_, embed_bias_, score_weight_, score_bias_;
};

}  // namespace sed::training
