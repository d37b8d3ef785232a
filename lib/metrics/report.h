#pragma once

#include <optional>

#include "metrics/f1.h"

namespace sed::metrics {

/// Fractions. PSDS needs more than one threshold, and F1 exactly one, so either may be missing.
struct Figures {
  std::optional<double> psds1, psds2, intersection_f1, collar_f1, segment_f1;
};

struct Report {
  /// F1 is the mean over the classes.
  Figures overall;
  std::vector<Figures> classes;
  std::vector<Curve> psds1_curves, psds2_curves;

  explicit Report(const Truth& truth) : classes(truth.labels.size()) {}

  /// From tracks, or from detections at several thresholds.
  template <typename System>
  void add_psds(const Truth& truth, const std::vector<System>& system) {
    psds1_curves = class_curves(truth, system, kPsds1);
    psds2_curves = class_curves(truth, system, kPsds2);
    sum_up_curves();
  }
  void add_f1(const Truth& truth, const Detections& detections);

 private:
  void sum_up_curves();
};

/// The PSD-ROC of both scenarios, with each class's curve.
std::string plot_psd_roc(const Report& report, const std::vector<std::string>& labels);

}  // namespace sed::metrics
