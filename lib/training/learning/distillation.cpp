#include "training/learning/distillation.h"

#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/zeros.h>

#include <numeric>
#include <ranges>

#include "common/fail.h"
#include "engine/loaded_model.h"

namespace sed::training {

DistillationTeacher::DistillationTeacher(const Recipe& recipe, at::Device device)
    : patch_(recipe.distillation->patch) {
  const Distillation& distillation = *recipe.distillation;
  const nets::Placement placement{.device = device, .precision = device.is_cpu() ? at::kFloat : at::kHalf};
  nets::Weights none({}, "of the teacher", placement);
  const auto backbone = load_backbone(recipe.manifest, distillation.teacher, placement);
  network_ =
      std::make_unique<nets::Network>(distillation.teacher, distillation.classes, none, backbone.get());
  if (distillation.groups.empty()) return;
  const at::Tensor groups = at::zeros({std::ssize(distillation.groups), distillation.classes}, at::kFloat);
  for (const auto& [c, outputs] : std::views::enumerate(distillation.groups)) {
    for (const int output : outputs) groups[c][output] = 1;
  }
  groups_ = groups.to(device);
}

TeacherView DistillationTeacher::listen(const at::Tensor& frames) const {
  const std::int64_t patch = patch_ / front_end().hop;
  std::vector<at::Tensor> embeddings;
  std::vector<at::Tensor> scores;
  // On the CPU a clip at a time, so that the layers' outputs stay in the cache.
  for (const at::Tensor& clips :
       frames.slice(1, 0, frames.size(1) / patch * patch).split(frames.is_cpu() ? 1 : frames.size(0))) {
    nets::Pass pass;
    const at::Tensor all =
        network_->forward([&](const FrontEnd&) { return clips.reshape({-1, patch, clips.size(2)}); }, pass);
    scores.push_back(all.select(1, all.size(1) / 2));
    embeddings.push_back(pass.out.embedding.mean({1, 2}, false, at::kFloat));
  }
  const auto by_clip = [&](const std::vector<at::Tensor>& parts) {
    return at::cat(parts).unflatten(0, {frames.size(0), -1});
  };
  return {by_clip(embeddings), by_clip(scores)};
}

at::Tensor DistillationTeacher::class_scores(const TeacherView& view) const {
  return groups_.defined() ? (view.scores.unsqueeze(2) * groups_).amax(3).transpose(1, 2) : at::Tensor();
}

DistillationHead::DistillationHead(nets::Weights& weights, const nets::Network& student, int teacher_channels,
                                   const Distillation& distillation) {
  if (student.embedding_stride() == 0 || distillation.patch % student.embedding_stride() != 0) {
    fail(
        "Distillation needs an architecture with an embedding, and a patch that is a whole number of its "
        "frames.");
  }
  frames_per_patch_ = distillation.patch / student.embedding_stride();
  // A causal trunk has heard the whole patch only at its end, so each third has weights of its own.
  parts_ = std::gcd(frames_per_patch_, 3);
  using enum nets::Weights::Start;
  embed_weight_ = weights.get("distillation.embed.weight",
                              {teacher_channels, parts_ * student.embedding_channels()}, uniform);
  embed_bias_ = weights.get("distillation.embed.bias", {teacher_channels}, zeros);
  score_weight_ =
      weights.get("distillation.scores.weight", {distillation.classes, teacher_channels}, uniform);
  score_bias_ = weights.get("distillation.scores.bias", {distillation.classes}, zeros);
}

at::Tensor DistillationHead::loss(const at::Tensor& embedding, const TeacherView& target) const {
  constexpr double kRareClass = -6;  // the logit from which scores start
  const std::int64_t clips = target.embedding.size(0);
  const std::int64_t patches = target.embedding.size(1);
  const at::Tensor pooled = embedding.slice(0, 0, clips)
                                .slice(1, 0, patches * frames_per_patch_)
                                .reshape({clips, patches, parts_, frames_per_patch_ / parts_, -1})
                                .mean(3, false, at::kFloat)
                                .flatten(2);
  // The embedding is never negative, but a plain ReLU would leave the rarer channels dead.
  const at::Tensor guess = at::softplus(at::linear(pooled, embed_weight_, embed_bias_), 4);
  const at::Tensor logits = at::linear(guess, score_weight_, score_bias_) + kRareClass;
  // The first term starts near 1. The second is a tenth of the sum over the classes, few of which sound at
  // once.
  return at::mse_loss(guess, target.embedding) / (target.embedding.var() + 1e-6) +
         at::binary_cross_entropy_with_logits(logits, target.scores) *
             (0.1 * static_cast<double>(logits.size(2)));
}

}  // namespace sed::training
