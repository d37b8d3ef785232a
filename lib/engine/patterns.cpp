#include "engine/patterns.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace sed {
namespace {

constexpr int kLowestBand = 4;  // hum and rumble lie below it
constexpr int kNeighbours = 3;  // on either side
constexpr float kRangeDecibels = 45;
constexpr float kStrongestDecibels = 12;
constexpr float kRecentRate = 0.1;
constexpr float kRecentShare = 0.7;

constexpr float kMemory = 0.96;  // from one frame to the next
/// A pattern's start counts as at least this share of it, and as at least so many frames, so that one note is
/// not the whole tune.
constexpr float kLeastEvidence = 0.4;
constexpr int kLeastFrames = 16;
constexpr float kFaintEnergy = 0.3;
constexpr float kLead = 0.05;  // in similarity, over a rival

float energy_of(std::span<const float> frame) {
  return std::transform_reduce(frame.begin(), frame.end(), frame.begin(), 0.0F);
}

}  // namespace

Matrix Tones::push(std::span<const float> spectrogram) {
  static const auto kSteps = static_cast<int>(kFrame / front_end().hop);
  Matrix tones{kBands};
  for (const auto step : std::views::chunk(spectrogram, kBands)) {
    std::ranges::transform(sum_, step, sum_.begin(), std::plus());
    if (++summed_ == kSteps) tones.add(finish_frame());
  }
  return tones;
}

Tones::Bands Tones::finish_frame() {
  const auto steps = static_cast<float>(std::exchange(summed_, 0));
  const float floor = std::ranges::max(sum_) / steps - kRangeDecibels;
  std::array<float, kBands + 2 * kNeighbours> levels{};
  for (int i = 0; i < std::ssize(levels); ++i)
    levels[i] = std::max(floor, sum_[std::clamp(i - kNeighbours, 0, kBands - 1)] / steps);
  sum_ = {};

  Bands tones{};
  for (int band = kLowestBand; band < kBands; ++band) {
    const std::span around = std::span(levels).subspan(band, 2 * kNeighbours + 1);
    const float mean = std::reduce(around.begin(), around.end()) / (2 * kNeighbours + 1);
    const float tone = std::clamp((around[kNeighbours] - mean) / kStrongestDecibels, -1.0F, 1.0F);
    tones[band] = tone - kRecentShare * recent_[band];
    recent_[band] += kRecentRate * (tone - recent_[band]) + 1e-9F;  // the offset keeps denormals away
  }
  return tones;
}

Patterns::Patterns(std::span<const Matrix> patterns) {
  Matrix all;
  for (const Matrix& pattern : patterns) {
    all.append(pattern);
    std::vector<float> energies(pattern.rows());
    for (float sum = 0; const auto [frame, energy] : std::views::enumerate(energies))
      energy = sum = kMemory * sum + energy_of(pattern[frame]);
    const float least = std::max({kFaintEnergy, kLeastEvidence * std::ranges::max(energies),
                                  std::ranges::max(energies | std::views::take(kLeastFrames))});
    for (const float energy : energies) energies_.push_back(std::max(energy, least));
    ends_.push_back(all.rows());
  }
  products_ = Linear(all);
}

std::vector<Patterns::Match> Patterns::match(const Matrix& tones, State& state) const {
  state.products.resize(energies_.size());
  state.energies.resize(energies_.size());
  const Matrix products = products_(tones);
  std::vector<Match> matches;
  for (std::int64_t frame = 0; frame < products.rows(); ++frame) {
    const float energy = energy_of(tones[frame]);
    const std::span fresh = products[frame];
    for (std::int64_t begin = 0; const std::int64_t end : ends_) {
      Match best;
      for (std::int64_t i = end - 1; i >= begin; --i) {
        const float product = state.products[i] =
            fresh[i] + (i > begin ? kMemory * state.products[i - 1] : 0);
        const float heard = state.energies[i] = energy + (i > begin ? kMemory * state.energies[i - 1] : 0);
        const float norm = (heard + kFaintEnergy) * energies_[i];
        if (product * std::abs(product) > best.similarity * norm)
          best = {product * product / norm, i - begin};
      }
      matches.push_back({std::sqrt(best.similarity), best.position});
      begin = end;
    }
  }
  return matches;
}

Patterns::Match winner(std::span<const Patterns::Match> own, std::span<const Patterns::Match> rivals) {
  const Patterns::Match best = std::ranges::max(own, {}, &Patterns::Match::similarity);
  const auto is_close = [&](const Patterns::Match& rival) {
    return rival.similarity + kLead > best.similarity;
  };
  return std::ranges::any_of(rivals, is_close) ? Patterns::Match() : best;
}

}  // namespace sed
