#include "training/learning/validation.h"

#include <ATen/core/grad_mode.h>

#include "engine/combine.h"
#include "metrics/psds.h"

namespace sed::training {
namespace {

constexpr std::int64_t kClipsAtOnce = 4;
constexpr float kThreshold = 0.5;

struct Results {
  metrics::Truth truth;
  std::vector<metrics::Track> tracks;
};

/// With `as_tags`, each clip is one frame that holds its clip score, and its events fill it.
Results run(const nets::Network& network, const Recipe& recipe, const Source& source, const Batches& batches,
            bool as_tags) {
  const Classes& classes = recipe.manifest.classes;
  const Samples length = recipe.batch.length;
  const std::int64_t size = source.size(length);
  const std::int64_t count =
      size > 0 ? std::min<std::int64_t>(size, recipe.batch.held_out) : recipe.batch.held_out;
  const ScoreLayout layout{classes, as_tags || network.clip_level() ? length : network.frame(),
                           std::vector<int>(classes.labels.size())};
  Share share = share_of(recipe.manifest, {});
  share.frame = layout.frame;

  Results results{{classes.labels}};
  for (std::int64_t first = 0; first < count; first += kClipsAtOnce) {
    Clips clips = batches.held_out(source, first, std::min(kClipsAtOnce, count - first));
    nets::Pass pass{.wants_clip_scores = as_tags};
    const at::Tensor frames = forward(network, clips.spectrograms, pass);
    const at::Tensor scores = (as_tags ? pass.out.clip_scores : frames).cpu().contiguous();
    for (std::int64_t i = 0; i < clips.count; ++i) {
      const auto* values = scores[i].const_data_ptr<float>();
      const MemberFrames member{.values = {values, values + scores[i].numel()}};
      const std::int64_t end = std::ssize(member.values) / std::ssize(classes.labels);
      Scores rows;
      append_rows(layout, {&share, 1}, {&member, 1}, {.end = end, .frames = end}, rows);
      results.tracks.push_back(metrics::Track::of(rows, layout).filtered(classes.medians));
      for (metrics::Spans& spans : clips.events[i]) {
        if (as_tags && !spans.empty()) spans = {{0, to_seconds(length)}};
      }
      results.truth.clips.push_back({"", to_seconds(length), clips.events[i]});
    }
  }
  return results;
}

/// The classes that have true events.
std::vector<std::size_t> present(const metrics::Truth& truth) {
  std::vector<std::size_t> classes;
  for (std::size_t c = 0; c < truth.labels.size(); ++c) {
    if (std::ranges::any_of(truth.clips, [&](const auto& clip) { return !clip.events[c].empty(); }))
      classes.push_back(c);
  }
  return classes;
}

double mean_f1(const Results& results) {
  const auto detections =
      metrics::detect(results.tracks, std::vector(results.truth.labels.size(), kThreshold));
  const std::vector<std::size_t> classes = present(results.truth);
  double mean = 0;
  for (const std::size_t c : classes) {
    mean +=
        metrics::count_intersections(results.truth, detections, c).f1() / static_cast<double>(classes.size());
  }
  return mean;
}

double psds(const Results& results, const metrics::Criteria& criteria) {
  const std::vector<metrics::Curve> all = metrics::class_curves(results.truth, results.tracks, criteria);
  std::vector<metrics::Curve> curves;
  for (const std::size_t c : present(results.truth)) curves.push_back(all[c]);
  return metrics::psds(curves);
}

}  // namespace

Validation validate(const nets::Network& network, const Recipe& recipe, const Dataset& dataset,
                    const Batches& batches) {
  const at::NoGradGuard no_gradients;
  Validation validation;
  if (dataset.held_out_strong) {
    const Results results = run(network, recipe, *dataset.held_out_strong, batches, false);
    validation = {mean_f1(results), 0, psds(results, metrics::kPsds1), psds(results, metrics::kPsds2)};
  }
  if (dataset.held_out_weak)
    validation.tagging_f1 = mean_f1(run(network, recipe, *dataset.held_out_weak, batches, true));
  return validation;
}

}  // namespace sed::training
