#include <algorithm>
#include <cmath>
#include <print>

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

  std::vector<std::vector<metrics::Track>> members;
  std::vector<double> weights;
  const std::string device = settle_device(set.device);
  for (const MemberSpec& member : manifest.members) {
    const auto engine = training::open_member(folder, member.name, device);
    const Schedule schedule = set.live ? Schedule() : Schedule::for_files(engine->model());
    members.push_back(training::score_clips(engine, schedule, truth, set.audio));
    weights.push_back(member.weight);
  }
  const double before =
      tuner.objective(metrics::filtered(metrics::weighted_mean(members, weights), classes.medians));

  const auto searches = [&](const char* what) { return std::ranges::count(search, what) > 0; };
  if (searches("weights")) weights = tuner.weights(members, weights, classes.medians);
  const std::vector<metrics::Track> mean = metrics::weighted_mean(members, weights);
  if (searches("medians")) classes.medians = tuner.medians(mean, classes.medians, longest);
  const std::vector<metrics::Track> filtered = metrics::filtered(mean, classes.medians);
  if (searches("thresholds"))
    classes.thresholds = tuner.thresholds(filtered, classes.thresholds, false_alarms);
  for (std::size_t m = 0; m < weights.size(); ++m) manifest.members[m].weight = weights[m];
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
