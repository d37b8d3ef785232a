#pragma once

#include <functional>

#include "metrics/psds.h"

namespace sed::metrics {

/// Searches for the settings that do best on a labelled set. A setting moves only for a clear gain, and a
/// class without true events keeps its own.
class Tuner {
 public:
  /// The tracks have the model's columns. The aim is the mean of the PSDS under each of `criteria`.
  Tuner(const Truth& truth, const std::vector<std::string>& model_labels, std::vector<Criteria> criteria);

  /// The model's unfiltered tracks, if its members had these weights.
  using TracksOf = std::function<std::vector<Track>(const std::vector<double>&)>;
  std::vector<double> weights(const TracksOf& tracks_of, std::vector<double> start,
                              const std::vector<Samples>& medians) const;
  /// The paper's "+Adapt". Of lengths that do about as well, the shortest wins, since it answers soonest.
  std::vector<Samples> medians(const std::vector<Track>& tracks, std::vector<Samples> start,
                               const std::vector<Samples>& longest) const;
  /// For the best intersection F1, among those that give a class at most so many false alarms an hour, if any
  /// do. A false alarm is an event less than a tenth of which is true.
  std::vector<float> thresholds(const std::vector<Track>& filtered, std::vector<float> start,
                                const std::vector<double>& most_false_alarms) const;

  double objective(const std::vector<Track>& filtered) const;

 private:
  const Truth& truth_;
  std::vector<std::size_t> columns_;  // for each of the truth's classes
  std::vector<Criteria> criteria_;
};

std::vector<Track> filtered(const std::vector<Track>& tracks, const std::vector<Samples>& medians);

}  // namespace sed::metrics
