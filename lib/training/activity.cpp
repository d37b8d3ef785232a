#include "training/activity.h"

#include <algorithm>

#include "training/effects.h"

namespace sed::training {
namespace {

constexpr Samples kFrame = 160;
constexpr double kShortestEvent = 0.15;
constexpr double kSilence = 1e-6;

}  // namespace

Activity find_activity(std::span<const float> audio, const ActivityRule& rule) {
  std::vector<double> levels;
  for (std::size_t i = 0; i < audio.size(); i += kFrame) {
    levels.push_back(rms(audio.subspan(i, std::min<std::size_t>(2 * kFrame, audio.size() - i))));
  }
  if (levels.empty()) return {};
  const double floor = std::max(kSilence, std::ranges::max(levels) * from_decibels(-rule.range));

  Activity activity;
  for (Samples i = 0; i < std::ssize(levels); ++i) {
    if (levels[i] < floor) continue;
    activity.spans.push_back({to_seconds(i * kFrame + kFrame / 2), to_seconds(i * kFrame + 3 * kFrame / 2)});
    activity.level += levels[i] * levels[i];
  }
  activity.level = std::sqrt(activity.level / std::max(1.0, static_cast<double>(activity.spans.size())));
  activity.spans = metrics::merged(activity.spans, rule.gap);
  for (metrics::Span& span : activity.spans) span.offset = std::max(span.offset, span.onset + kShortestEvent);
  activity.spans = metrics::merged(activity.spans);
  return activity;
}

}  // namespace sed::training
