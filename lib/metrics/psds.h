#pragma once

// The polyphonic sound detection score, and the counts by intersection on which it rests.

#include "metrics/annotations.h"

namespace sed::metrics {

struct Criteria {
  /// The share of a detection that must be true, and of a true event that must be detected.
  double detection, truth;
  /// The share of a false detection in another class's events that makes it a cross-trigger, and their
  /// weight.
  double cross_trigger = 1, cross_trigger_weight = 0;
};

inline constexpr Criteria kPsds1{0.7, 0.7};
inline constexpr Criteria kPsds2{0.1, 0.1, 0.3, 0.5};
inline constexpr Criteria kIntersection{0.5, 0.5};
/// False positives an hour up to which the score is taken.
inline constexpr double kMostFalseRate = 100;

struct Counts {
  int true_events = 0;
  int true_positives = 0;
  int false_positives = 0;

  double f1() const {
    return true_positives == 0 ? 0 : 2.0 * true_positives / (true_positives + false_positives + true_events);
  }
};

struct OperatingPoint {
  double false_rate;  // an hour, weighted cross-triggers included
  double true_rate;
};

/// A staircase that starts at (0, 0), and rises in both rates.
using Curve = std::vector<OperatingPoint>;

Counts count_intersections(const Truth& truth, const Detections& detections, std::size_t class_index,
                           const Criteria& criteria = kIntersection);

/// Each class over every threshold. `columns` are their places in the tracks, if those have other classes
/// too.
std::vector<Curve> class_curves(const Truth& truth, std::span<const Track> tracks, const Criteria& criteria,
                                std::span<const std::size_t> columns = {});
/// From detections at several fixed thresholds.
std::vector<Curve> class_curves(const Truth& truth, std::span<const Detections> thresholds,
                                const Criteria& criteria);

/// The PSD-ROC: the classes' mean true rate less its standard deviation. It may fall.
Curve combine(const std::vector<Curve>& classes);
/// The mean height up to kMostFalseRate.
double area(const Curve& curve);
inline double psds(const std::vector<Curve>& classes) { return area(combine(classes)); }

}  // namespace sed::metrics
