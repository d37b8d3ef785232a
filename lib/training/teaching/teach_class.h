#pragma once

#include "training/teaching/fitting.h"
#include "training/teaching/taught_model.h"

namespace sed::training {

/// How the teaching of one class turned out.
struct Findings {
  std::string label;
  bool built_in = false;
  /// It is found by its sequence of tones.
  bool particular = false;
  int samples = 0;
  Trial trial;
  /// In so many hours of backgrounds, music and talk; only those that the examples cause.
  int false_alerts = 0;
  double hours = 0;

  /// The recordings that must not fire.
  int others = 0;
  /// The share of the class's own sound that its vetoes spare, if it has any.
  std::optional<double> spared;
  /// What the finished model gets wrong of what it was taught from.
  std::vector<std::string> missed, still_firing;
};

/// Fits a class anew to all its examples, and saves the model. `tick` is called often, and may throw.
Findings teach_class(TaughtModel& model, const std::string& label, const Listener& listener,
                     const std::function<void()>& tick);

}  // namespace sed::training
