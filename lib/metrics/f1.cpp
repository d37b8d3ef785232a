#include "metrics/f1.h"

#include <algorithm>

namespace sed::metrics {
namespace {

constexpr double kCollar = 0.2;
constexpr double kCollarShare = 0.2;

/// Events of one class do not overlap, so matches never cross, and taking the earliest each time finds the
/// most.
int count_matches(const Spans& events, const Spans& detections) {
  int matches = 0;
  auto next = detections.begin();
  for (const Span& event : events) {
    for (auto detection = next; detection != detections.end() && detection->onset - event.onset <= kCollar;
         ++detection) {
      if (event.onset - detection->onset > kCollar) {
        next = detection + 1;
      } else if (std::abs(detection->offset - event.offset) <=
                 std::max(kCollar, kCollarShare * event.length())) {
        ++matches;
        next = detection + 1;
        break;
      }
    }
  }
  return matches;
}

Spans segments_of(Spans events) {
  for (Span& event : events) event = {std::floor(event.onset), std::ceil(event.offset)};
  return merged(std::move(events));
}

}  // namespace

Counts count_collar_matches(const Truth& truth, const Detections& detections, std::size_t class_index) {
  Counts counts;
  for (std::size_t i = 0; i < truth.clips.size(); ++i) {
    const Spans& events = truth.clips[i].events[class_index];
    const int matches = count_matches(events, detections[i][class_index]);
    counts.true_events += static_cast<int>(events.size());
    counts.true_positives += matches;
    counts.false_positives += static_cast<int>(detections[i][class_index].size()) - matches;
  }
  return counts;
}

Counts count_segments(const Truth& truth, const Detections& detections, std::size_t class_index) {
  Counts counts;
  for (std::size_t i = 0; i < truth.clips.size(); ++i) {
    const Spans events = segments_of(truth.clips[i].events[class_index]);
    for (const Span& event : events) counts.true_events += static_cast<int>(event.length());
    for (const Span& detection : segments_of(detections[i][class_index])) {
      const auto hits = static_cast<int>(overlap(detection, events));
      counts.true_positives += hits;
      counts.false_positives += static_cast<int>(detection.length()) - hits;
    }
  }
  return counts;
}

}  // namespace sed::metrics
