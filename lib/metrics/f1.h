#pragma once

#include "metrics/psds.h"

namespace sed::metrics {

/// Events match one to one if their onsets are within 0.2 s, and their offsets within that or a fifth of the
/// true length.
Counts count_collar_matches(const Truth& truth, const Detections& detections, std::size_t class_index);

/// Counts the one-second segments that events touch.
Counts count_segments(const Truth& truth, const Detections& detections, std::size_t class_index);

}  // namespace sed::metrics
