#include "sed/median_filter.h"

#include <algorithm>

#include "common/fail.h"

namespace sed {
namespace {

constexpr Samples kLongestMedian = Samples{60} * kSampleRate;

std::int64_t frames_ahead(std::int64_t length) { return (length - 1) / 2; }

}  // namespace

MedianFilter::MedianFilter(const ScoreLayout& input) : layout_(input) {
  for (std::size_t c = 0; c < input.columns(); ++c) {
    const Samples median = input.classes.medians[c];
    if (median < 0 || median > kLongestMedian)
      fail("A median must be 0 to {} s long.", to_seconds(kLongestMedian));
    const std::int64_t length = std::max<std::int64_t>(1, (median + input.frame / 2) / input.frame);
    columns_.push_back({length});
    layout_.delays[c] += static_cast<int>(frames_ahead(length));
  }
  reset();
}

void MedianFilter::reset() {
  for (Column& column : columns_) {
    column.history.assign(column.length, HUGE_VALF);
    column.sorted.assign(column.length + 2, HUGE_VALF);
    column.spare = column.sorted;
    column.sorted.front() = column.spare.front() = -HUGE_VALF;
    column.received = 0;
    column.next = -frames_ahead(column.length);
  }
  started_ = false;
}

float MedianFilter::step(Column& column, float score) {
  if (is_score(score)) column.add(score);
  if (column.received == 0) return kNoScore;
  const std::int64_t frame = column.next++;
  if (frame < 0 || frame >= column.received) return kNoScore;
  const std::int64_t first = frame - column.length / 2;
  const bool inside = first >= 0 && first + column.length == column.received;
  return inside ? column.sorted[1 + column.length / 2] : column.median_at_edge(first);
}

void MedianFilter::Column::add(float score) {
  const float oldest = std::exchange(history[static_cast<std::uint64_t>(received++) % length], score);
  // Without the oldest, each place lies between two values. This has no branch, and is vectorised.
  const float* from = sorted.data();
  float* to = spare.data();
  for (std::int64_t i = 1; i <= length; ++i) {
    const float before = from[i - 1];
    const float own = from[i];
    const float after = from[i + 1];
    const float low = before < oldest ? before : own;
    const float high = own < oldest ? own : after;
    const float raised = score < low ? low : score;
    to[i] = high < raised ? high : raised;
  }
  sorted.swap(spare);
}

float MedianFilter::Column::median_at_edge(std::int64_t first) const {
  std::vector<float> window(length);
  const std::int64_t period = 2 * received;
  for (std::int64_t folded = (first % period + period) % period; float& value : window) {
    value = history[std::min(folded, period - 1 - folded) % length];
    if (++folded == period) folded = 0;
  }
  std::ranges::nth_element(window, window.begin() + length / 2);
  return window[length / 2];
}

Scores MedianFilter::push(std::span<const float> rows) {
  started_ |= !rows.empty();
  Scores filtered(rows.size());
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    for (std::size_t i = c; i < rows.size(); i += columns_.size()) filtered[i] = step(columns_[c], rows[i]);
  }
  return filtered;
}

Scores MedianFilter::drain() {
  const std::int64_t rows =
      started_ ? frames_ahead(std::ranges::max(columns_, {}, &Column::length).length) : 0;
  Scores rest = push(Scores(rows * columns_.size(), kNoScore));
  reset();
  return rest;
}

}  // namespace sed
