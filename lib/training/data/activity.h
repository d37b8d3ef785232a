#pragma once

#include <span>

#include "metrics/annotations.h"

namespace sed::training {

/// When an isolated clip counts as sounding.
struct ActivityRule {
  /// Frames within this many decibels of the clip's loudest...
  double range = 30;
  /// ...with gaps up to this many seconds bridged.
  double gap = 0.15;
};

struct Activity {
  metrics::Spans spans;
  /// Those parts of them that stand out from the recording's own noise.
  metrics::Spans distinct;
  /// The RMS level of the sounding frames.
  double level = 0;
};

Activity find_activity(std::span<const float> audio, const ActivityRule& rule);

}  // namespace sed::training
