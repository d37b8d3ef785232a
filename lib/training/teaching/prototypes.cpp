#include <algorithm>
#include <ranges>

#include "model/arrays.h"
#include "training/teaching/fitting.h"

namespace sed::training {
namespace {

/// The weight of the recordings themselves, against their spoilt copies.
constexpr double kCleanShare = 0.5;
/// A direction turns away from the negatives that lie far along it, but not from the very farthest, which may
/// be the sound itself.
constexpr double kNearMissShare = 0.35;
constexpr Range<double> kNearMisses{0.95, 0.9925};  // quantiles
// In standard deviations of the negatives.
constexpr float kThreshold = 5.05, kForAFurtherTrunk = 0.5;  // over which the negatives stray further
constexpr float kStray = 2, kStrayShare = 0.4;               // or that share of what the other samples reach
/// A threshold follows this quantile of the negatives, by a share of how far it lies from the usual.
constexpr float kTail = 0.99, kUsualTail = 3.6, kTailShare = 0.5;
/// A sample that the common prototype misses gets its own, which fires this far short of the sample's peak.
constexpr float kLoneMargin = 2;

// The gate's logit, from a regression that aims at 1 and -1.
constexpr float kGateSlope = 12, kGateThreshold = -0.15;

/// A sample as a head gets it.
struct Study {
  Vector mean;
  Matrix clean;                // all the excerpts' windows
  std::vector<Matrix> copies;  // each one's
};

Vector near_misses(const Vector& direction, const Matrix& negatives) {
  const Vector along = products(negatives, direction);
  const float least = quantile(along, kNearMisses.least);
  const float most = quantile(along, kNearMisses.most);
  Matrix near;
  for (const auto [row, value] : std::views::enumerate(along)) {
    if (value >= least && value <= most) near.add(negatives[row]);
  }
  return mean_of(near);
}

float peak_of(const Matrix& summaries, const Vector& row) {
  return std::ranges::max(products(summaries, row)) + row.back();
}

Trial try_leaving_out(std::span<const Sample> samples, std::span<const Study> studies, float threshold,
                      const Matrix& negatives) {
  Trial trial;
  if (studies.size() < 2) return trial;
  Vector heights;
  for (const auto& [sample, study] : std::views::zip(samples, studies)) {
    Vector others;
    for (const Study& other : studies) {
      if (&other != &study) add_scaled(others, other.mean, 1 / static_cast<double>(studies.size() - 1));
    }
    const Vector row = row_towards(others, threshold, negatives);
    const float peak = peak_of(study.clean, row);
    trial.found.push_back(peak > 0);
    heights.push_back(peak + threshold);
    const auto found =
        std::ranges::count_if(study.copies, [&](const Matrix& copy) { return peak_of(copy, row) > 0; });
    trial.copies_found +=
        static_cast<double>(found) / static_cast<double>(study.copies.size() * studies.size());
  }
  const float least = std::clamp(kStrayShare * quantile(heights, 0.5), kStray, threshold);
  for (const auto& [sample, height] : std::views::zip(samples, heights)) {
    if (height < least) trial.strays.push_back(sample.name);
  }
  return trial;
}

/// Gathers frames with the sound and without, and fits the gate to them.
class Gate {
 public:
  void add(const Heard& heard) {
    for (std::int64_t i = 0; i < heard.instants.rows(); ++i) {
      const double onset = static_cast<double>(i) * heard.frame;
      (metrics::overlap({onset, onset + heard.frame}, heard.spans) > 0 ? sounding_ : quiet_)
          .add(heard.instants[i]);
    }
  }

  Matrix fit() const {
    Vector row = fit_discriminant(sounding_, quiet_);
    row.back() -= kGateThreshold;
    for (float& value : row) value *= kGateSlope;
    return {std::ssize(row), row};
  }

 private:
  Matrix sounding_, quiet_;
};

}  // namespace

Vector row_towards(Vector mean, float threshold, const Matrix& negatives) {
  const Vector centre = mean_of(negatives);
  add_scaled(mean, centre, -1);
  add_scaled(mean, near_misses(mean, negatives), -kNearMissShare);
  add_scaled(mean, centre, kNearMissShare);

  Vector spread = products(negatives, mean);
  const float middle = dot(centre, mean);
  for (float& value : spread) value -= middle;
  const float deviation = std::sqrt(dot(spread, spread) / static_cast<float>(spread.size())) + 1e-9F;
  const float tail = quantile(spread, kTail) / deviation;
  for (float& value : mean) value /= deviation;
  mean.push_back(-middle / deviation - threshold - kTailShare * (tail - kUsualTail));
  return mean;
}

std::vector<Excerpt> copies_of(const Excerpt& excerpt, int count, double bend,
                               std::span<const Audio> backgrounds) {
  std::vector<Excerpt> copies;
  for (int i = 0; i < count; ++i) {
    Random random(stable_hash(bytes_of(excerpt.audio)), "copy", i);
    const double speed = i % 2 == 0 ? 1 : std::exp(random.uniform(-bend, bend));
    copies.push_back(spoil(excerpt, speed, backgrounds, random));
  }
  return copies;
}

Prototypes fit_prototypes(std::span<const Sample> samples, const Listener& listener,
                          const std::function<void()>& tick) {
  Prototypes fit;
  Gate gate;
  std::vector<Study> studies;
  Vector mean;
  for (const Sample& sample : samples) {
    Study& study = studies.emplace_back();
    const auto hear = [&](const Excerpt& excerpt, double share) {
      tick();
      Heard heard = listener.hear(excerpt);
      const Matrix telling = heard.telling();
      add_scaled(study.mean, mean_of(telling), share / static_cast<double>(sample.excerpts.size()));
      fit.summaries.append(telling);
      gate.add(heard);
      return std::move(heard.summaries);
    };
    for (const auto& [excerpt, copies] : std::views::zip(sample.excerpts, sample.copies)) {
      study.clean.append(hear(excerpt, kCleanShare));
      for (const Excerpt& copy : copies)
        study.copies.push_back(hear(copy, (1 - kCleanShare) / static_cast<double>(copies.size())));
    }
    add_scaled(mean, study.mean, 1 / static_cast<double>(samples.size()));
  }

  const Matrix& negatives = listener.negatives().sounds;
  const float threshold =
      kThreshold + kForAFurtherTrunk * static_cast<float>(listener.negatives().trunks.size() - 1);
  const Vector common = row_towards(mean, threshold, negatives);
  fit.weight.add(common);
  for (const Study& study : studies) {
    if (peak_of(study.clean, common) >= 1 || studies.size() == 1) continue;
    Vector own = row_towards(study.mean, threshold, negatives);
    own.back() -= std::max(0.0F, peak_of(study.clean, own) - kLoneMargin);
    fit.weight.add(own);
  }
  fit.gate = gate.fit();
  fit.trial = try_leaving_out(samples, studies, threshold, negatives);
  return fit;
}

}  // namespace sed::training
