#include <utility>

#include "metrics/tuning.h"
#include "sed/names.h"
#include "sedlab/module.h"
#include "shared/device.h"
#include "training/evaluation.h"

namespace sed::tools {

ModelScores score_model(const metrics::Truth& truth, const LabelledSet& set, const std::string& member) {
  const auto engine =
      with_warning(member.empty() ? Engine::open(set.model, set.device)
                                  : training::open_member(find_model(set.model), member, set.device));
  const Classes& classes = engine->model().classes;
  std::vector<std::size_t> columns;
  std::vector<float> thresholds;
  for (const std::string& label : truth.labels) {
    thresholds.push_back(classes.thresholds[columns.emplace_back(index_of_label(label, classes.labels))]);
  }
  const Schedule schedule = set.live ? Schedule() : Schedule::for_files(engine->model());
  auto tracks = metrics::filtered(training::score_clips(engine, schedule, truth, set.audio), classes.medians);
  for (metrics::Track& track : tracks) {
    auto all = std::exchange(track.scores, {});
    for (const std::size_t column : columns) track.scores.push_back(std::move(all[column]));
  }
  return {std::move(tracks), thresholds};
}

}  // namespace sed::tools
