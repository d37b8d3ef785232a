#include "training/data/activity.h"

#include <algorithm>
#include <numeric>

#include "training/mixing/effects.h"

namespace sed::training {
namespace {

constexpr Samples kFrame = 160;
constexpr double kShortestEvent = 0.15;
constexpr double kSilence = 1e-6;
constexpr double kAboveNoise = 8;       // decibels
constexpr double kAlwaysDistinct = 12;  // decibels below the loudest frame

metrics::Spans spans_above(const std::vector<double>& levels, double floor, double gap) {
  metrics::Spans spans;
  for (Samples i = 0; i < std::ssize(levels); ++i) {
    if (levels[i] >= floor)
      spans.push_back({to_seconds(i * kFrame + kFrame / 2), to_seconds(i * kFrame + 3 * kFrame / 2)});
  }
  spans = metrics::merged(spans, gap);
  for (metrics::Span& span : spans) span.offset = std::max(span.offset, span.onset + kShortestEvent);
  return metrics::merged(spans);
}

/// The level below which a tenth of the frames lie, leaving out digital silence.
double noise_of(std::vector<double> levels) {
  std::erase_if(levels, [](double level) { return level < kSilence; });
  if (levels.empty()) return 0;
  const auto tenth = levels.begin() + std::ssize(levels) / 10;
  std::ranges::nth_element(levels, tenth);
  return *tenth;
}

}  // namespace

Activity find_activity(std::span<const float> audio, const ActivityRule& rule) {
  std::vector<double> levels;
  for (std::size_t i = 0; i < audio.size(); i += kFrame) {
    levels.push_back(rms(audio.subspan(i, std::min<std::size_t>(2 * kFrame, audio.size() - i))));
  }
  if (levels.empty()) return {};
  const double loudest = std::ranges::max(levels);
  const double floor = std::max(kSilence, loudest * from_decibels(-rule.range));
  const double clear =
      std::min(noise_of(levels) * from_decibels(kAboveNoise), loudest * from_decibels(-kAlwaysDistinct));

  Activity activity{spans_above(levels, floor, rule.gap),
                    spans_above(levels, std::max(floor, clear), rule.gap)};
  std::erase_if(levels, [&](double level) { return level < floor; });
  const double energy = std::inner_product(levels.begin(), levels.end(), levels.begin(), 0.0);
  activity.level = std::sqrt(energy / std::max(1.0, static_cast<double>(levels.size())));
  return activity;
}

}  // namespace sed::training
