#include "engine/lull.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <ranges>

#include "features/filter_bank.h"

namespace sed {
namespace {

// How far the audio may lie from the background, in decibels. Noise hardly ever passes these.
constexpr float kTone = 5.5;   // one band, over a hop
constexpr float kClick = 6;    // kClickBands, in one frame
constexpr float kOverall = 2;  // everything, either way
constexpr std::size_t kClickBands = 16;

constexpr float kMemorySeconds = 3;
/// The background follows no rise by more than this many decibels, so a passing sound hardly lifts it.
constexpr float kSteepest = 3;

constexpr float kCalmScore = 0.15;
/// Long enough for a score to rise, and for the longest hold of a model to run out.
constexpr Samples kAfterChange = Samples{3} * kSampleRate / 2, kAfterScore = Samples{6} * kSampleRate;

}  // namespace

Lull::Lull(const FrontEnd& front_end) : front_end_(&front_end) {
  const kernels::LogMel& bank = filter_bank_of(front_end);
  decibel_ = bank.log.scale * std::numbers::ln10_v<float> / (bank.magnitude ? 20 : 10);
}

bool Lull::has_changed(std::span<const float> frames) {
  const std::size_t bands = front_end_->bands;
  const std::int64_t count = std::ssize(frames) / front_end_->bands;
  const auto seconds = static_cast<float>(to_seconds(count * front_end_->hop));
  bool changed = background_.empty();
  const float share = changed ? 1 : std::min(1.0F, seconds / kMemorySeconds);
  const float steepest = changed ? HUGE_VALF : kSteepest * decibel_;
  background_.resize(bands);

  std::vector<float> rises(bands);
  for (const auto frame : frames | std::views::chunk(bands)) {
    for (std::size_t first = 0; first + kClickBands <= bands; first += kClickBands) {
      float click = 0;
      for (std::size_t band = first; band < first + kClickBands; ++band) {
        const float rise = frame[static_cast<std::ptrdiff_t>(band)] - background_[band];
        rises[band] += rise;
        click += rise;
      }
      changed |= click > kClick * kClickBands * decibel_;
    }
  }
  for (auto [rise, level] : std::views::zip(rises, background_)) {
    rise /= static_cast<float>(count);
    level += share * std::min(rise, steepest);
    changed |= rise > kTone * decibel_;
  }
  return changed ||
         std::abs(std::reduce(rises.begin(), rises.end())) > kOverall * decibel_ * static_cast<float>(bands);
}

bool Lull::lasts_through(std::span<const float> frames, Samples end) {
  if (!frames.empty() && has_changed(frames)) awake_until_ = std::max(awake_until_, end + kAfterChange);
  return end > awake_until_;
}

void Lull::heed(std::span<const float> scores, Samples end) {
  if (std::ranges::count_if(scores, [](float score) { return score > kCalmScore; }) > 0)
    awake_until_ = end + kAfterScore;
}

}  // namespace sed
