#include "training/learning/losses.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/adaptive_avg_pool1d.h>
#include <ATen/ops/avg_pool1d.h>
#include <ATen/ops/binary_cross_entropy.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool1d.h>
#include <ATen/ops/mse_loss.h>

#include "common/fail.h"
#include "training/learning/augment.h"

namespace sed::training {
namespace {

constexpr Samples kPseudoLabelLength = Samples{3} * kSampleRate;
constexpr std::int64_t kEdgeCells = kSampleRate / 5 / kLabelFrame;

struct Prediction {
  at::Tensor frames;  // [clip][class][frame]
  at::Tensor clips;   // [clip][class]
  at::Tensor embedding;
};

Prediction predict(const nets::Network& network, const Spectrograms& spectrograms,
                   const nets::TrainingMode* mode) {
  nets::Pass pass{.training = mode, .wants_clip_scores = true};
  const at::Tensor frames = forward(network, spectrograms, pass);
  return {frames.transpose(1, 2), pass.out.clip_scores, pass.out.embedding};
}

Prediction target_of(const nets::Network& network, const Spectrograms& spectrograms,
                     const nets::TrainingMode* mode) {
  const at::NoGradGuard no_gradients;
  return predict(network, spectrograms, mode);
}

at::Tensor cross_entropy(const at::Tensor& scores, const at::Tensor& targets, const at::Tensor& known = {}) {
  if (scores.isnan().any().item<bool>()) fail("Training has diverged; lower the rate.");
  // Shrunk rather than clamped, so that a saturated score keeps its gradient.
  return at::binary_cross_entropy(scores * (1 - 2e-6) + 1e-6, targets.clamp(0, 1), known);
}

at::Tensor tag_loss(const at::Tensor& scores, const Clips& clips) {
  const at::Tensor tags = clips.labels.amax(2);
  return cross_entropy(scores, tags, clips.known.amin(2).maximum(tags));
}

at::Tensor frame_loss(const at::Tensor& scores, const Clips& clips, Samples frame, double edges) {
  const std::int64_t cells = frame / kLabelFrame;
  const std::int64_t frames = std::min(scores.size(2), clips.labels.size(2) / cells);
  const auto per_frame = [&](const at::Tensor& grid) {
    return at::avg_pool1d(grid, cells).slice(2, 0, frames);
  };
  const auto most_nearby = [](const at::Tensor& grid) {
    return at::max_pool1d(grid, 2 * kEdgeCells + 1, 1, kEdgeCells);
  };
  at::Tensor weights = clips.known;
  if (edges > 0) weights = weights * (1 + edges * (most_nearby(clips.labels) + most_nearby(-clips.labels)));
  return cross_entropy(scores.slice(2, 0, frames), per_frame(clips.labels), per_frame(weights));
}

at::Tensor consistency_loss(const Prediction& student, const Prediction& target) {
  return cross_entropy(student.frames, at::adaptive_avg_pool1d(target.frames, student.frames.size(2))) +
         cross_entropy(student.clips, target.clips);
}

Spectrograms joined(const Spectrograms& first, const Spectrograms& second) {
  if (first.empty() || second.empty()) return first.empty() ? second : first;
  Spectrograms both;
  for (const auto& [front_end, spectrogram] : first)
    both[front_end] = at::cat({spectrogram, second.at(front_end)});
  return both;
}

at::Tensor unlabelled_loss(const Objective& objective, const Batch& batch, Random& random) {
  const Spectrograms& clips = batch.unlabelled.spectrograms;
  const auto student_on = [&](const Spectrograms& view) {
    return predict(objective.student, objective.settings.spec_augment ? mask(view, random) : view,
                   &objective.mode);
  };
  switch (objective.settings.regime) {
    case Regime::mean_teacher:
      return consistency_loss(student_on(clips), target_of(*objective.teacher, clips, &objective.mode));
    case Regime::uda: {
      const Prediction target = target_of(objective.student, clips, &objective.mode);
      return consistency_loss(student_on(batch.perturbed), target);
    }
    case Regime::noisy_student:
      return consistency_loss(student_on(clips), target_of(*objective.teacher, clips, nullptr));
    case Regime::pseudo_strong: {
      const Samples length = batch.unlabelled.labels.size(2) * kLabelFrame;
      const Samples piece = std::min(length, kPseudoLabelLength);
      const Spectrograms pieces =
          crop(joined(batch.weak.spectrograms, clips), random.below(length - piece + 1), piece);
      return cross_entropy(student_on(pieces).clips, target_of(*objective.teacher, pieces, nullptr).clips);
    }
    case Regime::supervised:
      break;
  }
  return {};
}

}  // namespace

DistillationHead::DistillationHead(nets::Weights& weights, const nets::Network& student,
                                   const nets::Network& teacher, const Distillation& distillation) {
  if (student.embedding_stride() == 0 || distillation.patch % student.embedding_stride() != 0) {
    fail(
        "Distillation needs an architecture with an embedding, and a patch that is a whole number of its "
        "frames.");
  }
  frames_per_patch_ = distillation.patch / student.embedding_stride();
  using enum nets::Weights::Start;
  const int width = teacher.embedding_channels();
  embed_weight_ = weights.get("distillation.embed.weight", {width, student.embedding_channels()}, uniform);
  embed_bias_ = weights.get("distillation.embed.bias", {width}, zeros);
  score_weight_ = weights.get("distillation.scores.weight", {distillation.classes, width}, uniform);
  score_bias_ = weights.get("distillation.scores.bias", {distillation.classes}, zeros);
}

at::Tensor DistillationHead::loss(const at::Tensor& embedding, const Batch& batch) const {
  constexpr double kRareClass = -6;  // the logit from which scores start
  const at::Tensor& target = batch.teacher_embedding;
  const at::ScalarType type = embedding.scalar_type();
  const at::Tensor frames =
      embedding.slice(0, 0, target.size(0)).slice(1, 0, target.size(1) * frames_per_patch_);
  const at::Tensor guess = at::linear(frames, embed_weight_.to(type), embed_bias_.to(type))
                               .relu()
                               .view({target.size(0), target.size(1), frames_per_patch_, -1})
                               .mean(2, false, at::kFloat);
  const at::Tensor logits = at::linear(guess, score_weight_, score_bias_) + kRareClass;
  // The first term starts near 1. The second is a tenth of the sum over the classes, few of which sound at
  // once.
  return at::mse_loss(guess, target) / (target.var() + 1e-6) +
         at::binary_cross_entropy_with_logits(logits, batch.teacher_scores) *
             (0.1 * static_cast<double>(logits.size(2)));
}

at::Tensor Losses::total() const {
  at::Tensor sum;
  for (const at::Tensor& term : {strong, weak, unlabelled, distillation}) {
    if (term.defined()) sum = sum.defined() ? sum + term : term;
  }
  return sum;
}

Losses Objective::losses(const Batch& batch, Random& random) const {
  const bool mixing = random.chance(settings.mixup);
  const Clips strong = mixing ? mix_up(batch.strong, random) : batch.strong;
  const Clips weak = mixing ? mix_up(batch.weak, random) : batch.weak;
  const Spectrograms labelled = joined(strong.spectrograms, weak.spectrograms);
  const Prediction own = predict(student, settings.spec_augment ? mask(labelled, random) : labelled, &mode);

  Losses losses;
  if (strong.count > 0) {
    losses.strong = student.clip_level() ? tag_loss(own.clips.slice(0, 0, strong.count), strong)
                                         : frame_loss(own.frames.slice(0, 0, strong.count), strong,
                                                      student.frame(), settings.edges);
  }
  if (weak.count > 0) losses.weak = tag_loss(own.clips.slice(0, strong.count), weak);
  if (distillation_head != nullptr)
    losses.distillation = distillation_head->loss(own.embedding, batch) * settings.distillation;
  if (settings.regime != Regime::supervised) {
    const double left = std::max(0.0, 1 - static_cast<double>(step + 1) / std::max(1, settings.ramp_up));
    losses.unlabelled =
        unlabelled_loss(*this, batch, random) * (settings.consistency * std::exp(-5 * left * left));
  }
  return losses;
}

}  // namespace sed::training
