#include <algorithm>
#include <cmath>
#include <print>
#include <ranges>

#include "metrics/tuning.h"
#include "sed/names.h"
#include "sedlab/commands.h"
#include "shared/device.h"
#include "training/evaluation.h"

namespace sed::tools {

void TuneCommand::run() const {
  const std::filesystem::path folder = find_model(set.model);
  Manifest manifest = Manifest::load(folder);
  Classes& classes = manifest.classes;
  const auto truth = metrics::Truth::read(set.truth, set.durations);
  std::vector<metrics::Criteria> criteria;
  if (objective != "psds2") criteria.push_back(metrics::kPsds1);
  if (objective != "psds1") criteria.push_back(metrics::kPsds2);
  const metrics::Tuner tuner(truth, classes.labels, criteria);
  std::vector<Samples> longest;
  for (const auto& seconds : per_class(longest_medians, classes.labels, 30))
    longest.push_back(to_samples(seconds.value_or(30)));
  std::vector<double> false_alarms;
  for (const auto& bound : per_class(most_false_alarms, classes.labels, 1e6))
    false_alarms.push_back(bound.value_or(HUGE_VAL));

  const auto searches = [&](const char* what) { return std::ranges::contains(search, what); };
  const auto engine = with_warning(Engine::open(folder, set.device));
  const Schedule schedule = set.live ? Schedule() : Schedule::for_files(engine->model());
  std::optional<training::RecordedClips> recorded;  // it takes far more memory than the scores alone
  if (searches("weights") && manifest.members.size() > 1)
    recorded.emplace(engine, schedule, truth, set.audio);
  std::vector<metrics::Track> mean =
      recorded ? recorded->tracks(manifest) : training::score_clips(engine, schedule, truth, set.audio);
  const double before = tuner.objective(metrics::filtered(mean, classes.medians));

  if (recorded) {
    const auto weights = manifest.members | std::views::transform(&MemberSpec::weight);
    const auto tracks_of = [&](const std::vector<double>& trial) {
      std::ranges::copy(trial, weights.begin());
      return recorded->tracks(manifest);
    };
    mean = tracks_of(tuner.weights(tracks_of, std::ranges::to<std::vector>(weights), classes.medians));
  }
  if (searches("medians")) classes.medians = tuner.medians(mean, classes.medians, longest);
  const std::vector<metrics::Track> filtered = metrics::filtered(mean, classes.medians);
  if (searches("thresholds"))
    classes.thresholds = tuner.thresholds(filtered, classes.thresholds, false_alarms);
  manifest.save(folder);

  for (const MemberSpec& member : manifest.members) std::println("{}: weight {}", member.name, member.weight);
  for (std::size_t c = 0; c < classes.labels.size(); ++c) {
    std::println("{}: median {} s, threshold {}", classes.labels[c], to_seconds(classes.medians[c]),
                 classes.thresholds[c]);
  }
  std::println("PSDS on these clips went from {:.4f} to {:.4f}. The settings are in \"{}\".", before,
               tuner.objective(filtered), (folder / Manifest::kFileName).native());
}

}  // namespace sed::tools
