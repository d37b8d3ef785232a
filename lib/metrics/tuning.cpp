#include "metrics/tuning.h"

#include <algorithm>
#include <array>

#include "sed/names.h"

namespace sed::metrics {
namespace {

// Smaller gains are within the noise of a few hundred clips.
constexpr double kClearGain = 0.002;
constexpr double kClearClassGain = 0.01;
constexpr std::array kMedianFrames{1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 95};
// Beyond the twentieths, for classes that may give very few false alarms.
constexpr std::array kHighThresholds{0.96F,  0.97F,  0.98F,  0.985F, 0.99F,
                                     0.993F, 0.995F, 0.997F, 0.998F, 0.999F};

}  // namespace

std::vector<Track> filtered(const std::vector<Track>& tracks, const std::vector<Samples>& medians) {
  std::vector<Track> result;
  for (const Track& track : tracks) result.push_back(track.filtered(medians));
  return result;
}

Tuner::Tuner(const Truth& truth, const std::vector<std::string>& model_labels, std::vector<Criteria> criteria)
    : truth_(truth), criteria_(std::move(criteria)) {
  for (const std::string& label : truth.labels) columns_.push_back(index_of_label(label, model_labels));
}

double Tuner::objective(const std::vector<Track>& filtered) const {
  double sum = 0;
  for (const Criteria& criteria : criteria_) sum += psds(class_curves(truth_, filtered, criteria, columns_));
  return sum / static_cast<double>(criteria_.size());
}

std::vector<double> Tuner::weights(const TracksOf& tracks_of, std::vector<double> start,
                                   const std::vector<Samples>& medians) const {
  const auto judge = [&](const std::vector<double>& weights) {
    return objective(filtered(tracks_of(weights), medians));
  };
  double best = judge(start);
  for (int round = 0; round < 2 && start.size() > 1; ++round) {
    for (std::size_t m = 0; m < start.size(); ++m) {
      for (const double factor : {2.0, 0.5}) {
        std::vector<double> trial = start;
        trial[m] = std::min(trial[m] * factor, 1000.0);
        if (const double result = judge(trial); result > best + kClearGain)
          std::tie(best, start) = std::pair(result, trial);
      }
    }
  }
  return start;
}

std::vector<Samples> Tuner::medians(const std::vector<Track>& tracks, std::vector<Samples> start,
                                    const std::vector<Samples>& longest) const {
  const auto framed = std::ranges::find_if(tracks, [](const Track& track) { return track.edges.size() > 1; });
  if (framed == tracks.end()) return start;
  std::vector<double> best(columns_.size(), -1);
  for (const int frames : kMedianFrames) {
    const Samples length = frames * to_samples(framed->edges[1]);
    const std::vector<Track> trial = filtered(tracks, std::vector(start.size(), length));
    std::vector<std::vector<Curve>> curves;
    for (const Criteria& criteria : criteria_)
      curves.push_back(class_curves(truth_, trial, criteria, columns_));
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (frames > 1 && length > longest[columns_[c]]) continue;
      double result = 0;
      for (const std::vector<Curve>& each : curves)
        result += area(each[c]) / static_cast<double>(curves.size());
      if (result > best[c] + kClearGain) std::tie(best[c], start[columns_[c]]) = std::pair(result, length);
    }
  }
  return start;
}

std::vector<float> Tuner::thresholds(const std::vector<Track>& filtered, std::vector<float> start,
                                     const std::vector<double>& most_false_alarms) const {
  struct Trial {
    float threshold;
    double f1, excess;  // false alarms an hour beyond the bound
  };
  double hours = 0;
  for (const Truth::Clip& clip : truth_.clips) hours += clip.duration / 3600;
  Detections detections(filtered.size(), ClipEvents(columns_.size()));
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const auto judge = [&](float threshold) {
      for (std::size_t i = 0; i < filtered.size(); ++i)
        detections[i][c] = filtered[i].detect(columns_[c], threshold);
      const double false_alarms = count_intersections(truth_, detections, c, kPsds2).false_positives / hours;
      return Trial{threshold, count_intersections(truth_, detections, c).f1(),
                   std::max(0.0, false_alarms - most_false_alarms[columns_[c]])};
    };
    float& own = start[columns_[c]];
    std::vector trials{judge(own)};
    for (int step = 2; step <= 19; ++step) trials.push_back(judge(static_cast<float>(step) / 20));
    for (const float threshold : kHighThresholds) trials.push_back(judge(threshold));
    const double least_excess = std::ranges::min(trials, {}, &Trial::excess).excess;
    std::erase_if(trials, [&](const Trial& trial) { return trial.excess > least_excess; });
    const double best = std::ranges::max(trials, {}, &Trial::f1).f1;
    std::erase_if(trials, [&](const Trial& trial) { return trial.f1 < best - kClearClassGain; });
    own = std::ranges::min(trials, {}, [&](const Trial& trial) {
            return std::abs(trial.threshold - own);
          }).threshold;
  }
  return start;
}

}  // namespace sed::metrics
