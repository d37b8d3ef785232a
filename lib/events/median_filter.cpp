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
    columns_.push_back({length, std::vector<float>(length)});
    layout_.delays[c] += static_cast<int>(frames_ahead(length));
  }
  reset();
}

void MedianFilter::reset() {
  for (Column& column : columns_) {
    column.sorted.clear();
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
  return inside ? column.sorted[column.length / 2] : column.median_at_edge(first);
}

void MedianFilter::Column::add(float score) {
  float& oldest = history[received++ % length];
  // Counting has no branch to mispredict, and so beats bisection on windows of this size.
  const auto place_of = [&](float value) {
    return sorted.begin() + std::ranges::count_if(sorted, [=](float other) { return other < value; });
  };
  if (received > length) sorted.erase(place_of(oldest));
  sorted.insert(place_of(score), score);
  oldest = score;
}

float MedianFilter::Column::median_at_edge(std::int64_t first) const {
  std::vector<float> window;
  const std::int64_t period = 2 * received;
  for (std::int64_t i = first; i < first + length; ++i) {
    const std::int64_t folded = (i % period + period) % period;
    window.push_back(history[std::min(folded, period - 1 - folded) % length]);
  }
  std::ranges::nth_element(window, window.begin() + length / 2);
  return window[length / 2];
}

Scores MedianFilter::push(std::span<const float> rows) {
  started_ |= !rows.empty();
  Scores filtered(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) filtered[i] = step(columns_[i % columns_.size()], rows[i]);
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
