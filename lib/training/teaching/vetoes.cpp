#include "training/teaching/vetoes.h"

#include <algorithm>
#include <ranges>

#include "training/teaching/fitting.h"

namespace sed::training {
namespace {

constexpr std::int64_t kMostRows = 48;
constexpr int kCopies = 8;
constexpr double kBend = 0.08;
/// The share of the truths that a row spares, and that it must spare even at the last attempt.
constexpr double kSpared = 0.98, kLeastSpared = 0.8;
// In dot products of summaries with a direction.
constexpr float kLeastThreshold = 0.05;
constexpr float kMargin = 0.03;
constexpr float kSlope = 100;

/// The frames from `from` to `to` seconds, of those that there are; at least one.
std::ranges::iota_view<std::int64_t, std::int64_t> frames_in(const Heard& heard, double from, double to) {
  const std::int64_t rows = heard.summaries.rows();
  const auto first = std::clamp<std::int64_t>(std::llround(from / heard.frame), 0, rows - 1);
  return std::views::iota(first, std::clamp<std::int64_t>(std::llround(to / heard.frame), first + 1, rows));
}

Vector mean_in(const Heard& heard, double from, double to) {
  const auto frames = frames_in(heard, from, to);
  return mean_of(heard.summaries.part(frames.front(), frames.back() + 1));
}

/// The most of `values` that every frame of the span can draw on when it is scored live.
float weakest_in(const Vector& values, const Heard& heard, metrics::Span span) {
  const std::int64_t ahead = std::max<std::int64_t>(1, std::llround(kLookaheadSeconds / heard.frame));
  return std::ranges::min(
      frames_in(heard, span.onset, span.offset) | std::views::transform([&](std::int64_t frame) {
        return std::ranges::max(values | std::views::drop(frame) | std::views::take(ahead));
      }));
}

/// The direction of the windows in which none of the sounds is heard any more; empty if there are none.
Vector room_of(const Heard& heard) {
  Vector sum;
  for (std::int64_t i = 0; i < heard.summaries.rows(); ++i) {
    const double end = static_cast<double>(i + 1) * heard.frame;
    if (metrics::overlap({end - 2 * heard.span, end + kLookaheadSeconds}, heard.spans) == 0)
      add_scaled(sum, heard.summaries[i], 1);
  }
  return unit(sum);
}

}  // namespace

Vector highest_logits(const Matrix& summaries, const Matrix& weight) {
  Vector highest(summaries.rows(), -HUGE_VALF);
  const Matrix logits = Linear::with_bias(weight)(summaries);
  for (std::int64_t row = 0; row < logits.rows(); ++row) highest[row] = std::ranges::max(logits[row]);
  return highest;
}

Vetoes::Vetoes(const Listener& listener, Matrix truths)
    : listener_(listener), truths_(std::move(truths)), centre_(unit(mean_of(truths_))) {}

Vector Vetoes::direction_of(const Excerpt& whole, const Heard& heard, metrics::Span span,
                            Attempt attempt) const {
  const double earliest = attempt == Attempt::first ? kLookaheadSeconds / 2 : kLookaheadSeconds - heard.frame;
  Vector mean = mean_in(heard, span.onset + earliest, span.offset + kLookaheadSeconds);
  if (attempt != Attempt::last) {
    for (const Excerpt& copy : copies_of(Excerpt::of(whole.audio, {span}, span), kCopies, kBend, {})) {
      const metrics::Span moved = copy.extent();
      add_scaled(mean,
                 mean_in(listener_.hear(copy), moved.onset + earliest, moved.offset + kLookaheadSeconds),
                 1.0 / kCopies);
    }
  }
  Vector direction = unit(mean);
  add_scaled(direction, centre_, -1);
  if (const Vector room = room_of(heard); attempt == Attempt::first && !room.empty())
    add_scaled(direction, room, -std::max(0.0F, dot(direction, room)));
  return unit(direction);
}

void Vetoes::add(const Excerpt& false_alerts, Attempt attempt) {
  const Heard heard = listener_.hear(false_alerts);
  for (const metrics::Span& span : false_alerts.spans) {
    if (weight_.rows() >= kMostRows) return;
    if (weakest_in(highest_logits(heard.summaries, weight_), heard, span) > kSlope * kMargin) continue;
    Vector row = direction_of(false_alerts, heard, span, attempt);
    const Vector truths = products(truths_, row);
    float threshold = std::max(kLeastThreshold, quantile(truths, kSpared));
    if (attempt == Attempt::last) {
      threshold = std::min(threshold, weakest_in(products(heard.summaries, row), heard, span) - kMargin);
      if (threshold < quantile(truths, kLeastSpared)) continue;
    }
    row.push_back(-threshold);
    for (float& value : row) value *= kSlope;
    weight_.add(row);
  }
}

double Vetoes::spared() const {
  const auto count =
      std::ranges::count_if(highest_logits(truths_, weight_), [](float logit) { return logit < 0; });
  return static_cast<double>(count) / static_cast<double>(truths_.rows());
}

}  // namespace sed::training
