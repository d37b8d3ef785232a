#include "training/learning/losses.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/adaptive_avg_pool1d.h>
#include <ATen/ops/avg_pool1d.h>
#include <ATen/ops/binary_cross_entropy_with_logits.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/max_pool1d.h>

#include "training/learning/augment.h"

namespace sed::training {
namespace {

constexpr Samples kPseudoLabelLength = Samples{3} * kSampleRate;
constexpr std::int64_t kEdgeCells = kSampleRate / 5 / kLabelFrame;
constexpr Samples kAfterglow = kSampleRate / 2;  // a score this near to an event is no false alert
constexpr double kGuessWeight = 0.3;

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
  // Shrunk rather than clamped, so that a saturated score keeps its gradient.
  const at::Tensor losses = at::binary_cross_entropy_with_logits((scores * (1 - 2e-6) + 1e-6).logit(),
                                                                 targets, {}, {}, at::Reduction::None);
  return (known.defined() ? losses * known : losses).mean();
}

at::Tensor tag_loss(const at::Tensor& scores, const Clips& clips) {
  const at::Tensor tags = clips.labels.amax(2);
  return cross_entropy(scores, tags, clips.known.amin(2).maximum(tags));
}

at::Tensor most_within(const at::Tensor& grid, std::int64_t cells) {
  return at::max_pool1d(grid, 2 * cells + 1, 1, cells);
}

/// Mines each clip's hardest negative: a false alert takes one frame, which the mean over frames hardly sees.
/// So that this does not just lower all scores, each class's best frame counts too.
at::Tensor peak_loss(const at::Tensor& scores, const at::Tensor& labels, const at::Tensor& known,
                     Samples frame) {
  const at::Tensor absent = 1 - most_within(labels.maximum(1 - known), kAfterglow / frame).ceil();
  const at::Tensor present = labels.floor();
  const at::Tensor wrong = (scores * absent).amax(2);
  return cross_entropy(wrong, wrong.new_zeros(wrong.sizes())) +
         cross_entropy((scores * present).amax(2), present.amax(2), present.amax(2));
}

at::Tensor frame_loss(const at::Tensor& all_scores, const Clips& clips, Samples frame,
                      const TrainingSettings& settings) {
  const std::int64_t cells = frame / kLabelFrame;
  const std::int64_t frames = std::min(all_scores.size(2), clips.labels.size(2) / cells);
  const auto per_frame = [&](const at::Tensor& grid) {
    return at::avg_pool1d(grid, cells).slice(2, 0, frames);
  };
  const at::Tensor scores = all_scores.slice(2, 0, frames);
  const at::Tensor labels = per_frame(clips.labels);
  at::Tensor weights = clips.known;
  if (settings.edges > 0) {
    weights = weights * (1 + settings.edges * (most_within(clips.labels, kEdgeCells) +
                                               most_within(-clips.labels, kEdgeCells)));
  }
  at::Tensor loss = cross_entropy(scores, labels, per_frame(weights));
  if (settings.peaks > 0)
    loss = loss + settings.peaks * peak_loss(scores, labels, per_frame(clips.known), frame);
  if (!clips.guesses.defined()) return loss;
  // Beside a true event the teacher's long patches would blur its edges.
  const at::Tensor open = (1 - clips.known) * (1 - clips.labels.amax(2, true));
  return loss + kGuessWeight * cross_entropy(scores, per_frame(clips.guesses), per_frame(open));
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
    losses.strong = student.clip_level()
                        ? tag_loss(own.clips.slice(0, 0, strong.count), strong)
                        : frame_loss(own.frames.slice(0, 0, strong.count), strong, student.frame(), settings);
  }
  if (weak.count > 0) losses.weak = tag_loss(own.clips.slice(0, strong.count), weak);
  if (distillation_head != nullptr)
    losses.distillation = distillation_head->loss(own.embedding, batch.teacher) * settings.distillation;
  if (settings.regime != Regime::supervised) {
    const double left = std::max(0.0, 1 - static_cast<double>(step + 1) / std::max(1, settings.ramp_up));
    losses.unlabelled =
        unlabelled_loss(*this, batch, random) * (settings.consistency * std::exp(-5 * left * left));
  }
  return losses;
}

}  // namespace sed::training
