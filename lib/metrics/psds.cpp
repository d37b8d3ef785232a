#include "metrics/psds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

namespace sed::metrics {
namespace {

constexpr double kHour = 3600;
constexpr double kLowest = -std::numeric_limits<double>::infinity();

/// Both sides are rounded to a microsecond, as in sed_scores_eval.
bool reaches(double part, double share, double whole) {
  return std::rint(part * 1e6) >= std::rint(share * whole * 1e6);
}

/// What the judges of all classes need of the truth, found once.
struct Totals {
  explicit Totals(const Truth& truth) : class_seconds(truth.labels.size()) {
    for (const Truth::Clip& clip : truth.clips) {
      std::vector<std::size_t>& own = present.emplace_back();
      for (std::size_t k = 0; k < clip.events.size(); ++k) {
        if (!clip.events[k].empty()) own.push_back(k);
        for (const Span& event : clip.events[k]) class_seconds[k] += event.length();
      }
    }
  }

  std::vector<double> class_seconds;
  std::vector<std::vector<std::size_t>> present;  // each clip's classes
};

/// Judges the detections of one class.
class Judge {
 public:
  /// Without `totals`, no cross-trigger is counted.
  Judge(const Truth& truth, std::size_t class_index, const Criteria& criteria, const Totals* totals)
      : truth_(truth),
        class_(class_index),
        criteria_(criteria),
        totals_(criteria.cross_trigger_weight > 0 ? totals : nullptr) {
    double seconds = 0;
    for (const Truth::Clip& clip : truth.clips) {
      seconds += clip.duration;
      true_events_ += static_cast<int>(clip.events[class_].size());
    }
    false_cost_ = kHour / seconds;
  }

  int true_events() const { return true_events_; }
  /// The score at which the clips without the class alone give too many false positives. It and all lower
  /// ones do not matter.
  double floor_of(std::span<const Track> tracks, std::size_t column) const {
    std::vector<double> peaks;
    for (const auto& [clip, track] : std::views::zip(truth_.clips, tracks)) {
      if (clip.events[class_].empty() && !track.scores[column].empty())
        peaks.push_back(std::ranges::max(track.scores[column]));
    }
    const double most = kMostFalseRate / false_cost_ + 1;
    if (most >= static_cast<double>(peaks.size())) return kLowest;
    const auto nth = peaks.begin() + static_cast<std::ptrdiff_t>(most);
    std::ranges::nth_element(peaks, nth, std::greater());
    return *nth;
  }
  double true_rate(int true_positives) const { return true_positives / std::max(1.0, 1.0 * true_events_); }

  void start_clip(std::size_t index) {
    const ClipEvents& all = truth_.clips[index].events;
    events_ = all[class_];
    covered_.assign(events_.size(), 0);
    rivals_.clear();
    if (totals_ == nullptr) return;
    const auto others = static_cast<double>(all.size() - 1);
    for (const std::size_t k : totals_->present[index]) {
      if (k != class_)
        rivals_.emplace_back(&all[k],
                             criteria_.cross_trigger_weight * kHour / totals_->class_seconds[k] / others);
    }
  }

  /// What a detection adds to the false rate: 0 if it is relevant.
  double false_rate(const Span& detection) const {
    if (!events_.empty() && reaches(overlap(detection, events_), criteria_.detection, detection.length()))
      return 0;
    double rate = false_cost_;
    for (const auto& [events, cost] : rivals_) {
      if (reaches(overlap(detection, *events), criteria_.cross_trigger, detection.length())) rate += cost;
    }
    return rate;
  }

  /// Adds a relevant detection, or with a `sign` of -1 takes it back. Returns the change in true positives.
  int cover(const Span& detection, int sign) {
    int change = 0;
    auto event = std::ranges::upper_bound(events_, detection.onset, {}, &Span::offset);
    for (; event != events_.end() && event->onset < detection.offset; ++event) {
      double& covered = covered_[event - events_.begin()];
      change -= static_cast<int>(reaches(covered, criteria_.truth, event->length()));
      covered += sign * (std::min(detection.offset, event->offset) - std::max(detection.onset, event->onset));
      change += static_cast<int>(reaches(covered, criteria_.truth, event->length()));
    }
    return change;
  }

 private:
  const Truth& truth_;
  std::size_t class_;
  Criteria criteria_;
  const Totals* totals_;
  int true_events_ = 0;
  double false_cost_ = 0;

  Spans events_;
  std::vector<double> covered_;                          // of each of them, by relevant detections
  std::vector<std::pair<const Spans*, double>> rivals_;  // the clip's other classes, and their costs
};

/// The counts at one threshold, and the false rate.
std::pair<Counts, double> tally(Judge& judge, const Truth& truth, const Detections& detections,
                                std::size_t class_index) {
  Counts counts{judge.true_events()};
  double false_rate = 0;
  for (std::size_t i = 0; i < truth.clips.size(); ++i) {
    judge.start_clip(i);
    for (const Span& detection : detections[i][class_index]) {
      const double rate = judge.false_rate(detection);
      false_rate += rate;
      if (rate > 0) {
        ++counts.false_positives;
      } else {
        counts.true_positives += judge.cover(detection, 1);
      }
    }
  }
  return {counts, false_rate};
}

/// How the counts change when the threshold falls below a score.
struct Change {
  double score;
  int true_positives;
  double false_rate;
};

/// Finds every detection that any threshold gives in a clip, in one pass. A detection appears when the
/// threshold falls below its lowest score, and gives way to a longer one below its higher neighbour's.
void sweep(const std::vector<double>& edges, const std::vector<double>& scores, double floor, Judge& judge,
           std::vector<Change>& changes) {
  struct Open {
    double score;
    std::size_t first;
    double replaced_rate;  // of the detections that give way to it
  };
  struct Cover {
    double score;
    Span detection;
    int sign;
  };
  std::vector<Open> open{{kLowest, 0, 0}};  // of rising scores
  std::vector<Cover> covers;
  for (std::size_t frame = 0; frame <= scores.size(); ++frame) {
    while (open.size() == 1 && frame < scores.size() && scores[frame] <= floor) ++frame;
    Open next{frame < scores.size() && scores[frame] > floor ? scores[frame] : kLowest, frame, 0};
    while (open.back().score > next.score) {
      const Open ended = open.back();
      open.pop_back();
      const Span detection{edges[ended.first], edges[frame]};
      const double rate = judge.false_rate(detection);
      if (rate != ended.replaced_rate) changes.push_back({ended.score, 0, rate - ended.replaced_rate});
      Open& successor = open.back().score >= next.score ? open.back() : next;
      successor.replaced_rate += rate;
      next.first = ended.first;
      if (rate > 0) continue;
      covers.push_back({ended.score, detection, 1});
      if (successor.score > kLowest) covers.push_back({successor.score, detection, -1});
    }
    if (open.back().score < next.score) open.push_back(next);
  }

  std::ranges::sort(covers, std::greater(), &Cover::score);
  int found = 0;
  for (std::size_t i = 0; i < covers.size(); ++i) {
    found += judge.cover(covers[i].detection, covers[i].sign);
    if (found != 0 && (i + 1 == covers.size() || covers[i + 1].score != covers[i].score))
      changes.push_back({covers[i].score, std::exchange(found, 0), 0});
  }
}

Curve staircase(Curve points) {
  std::erase_if(points, [](const OperatingPoint& point) { return point.false_rate >= kMostFalseRate; });
  std::ranges::sort(points, {}, &OperatingPoint::false_rate);
  Curve curve{{0, 0}};
  for (const OperatingPoint& point : points) {
    if (point.true_rate > curve.back().true_rate)
      curve.push_back({std::max(0.0, point.false_rate), point.true_rate});
  }
  return curve;
}

/// One class over every threshold.
Curve class_curve(Judge& judge, std::span<const Track> tracks, std::size_t column) {
  const double floor = judge.floor_of(tracks, column);
  std::vector<Change> changes;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    judge.start_clip(i);
    sweep(tracks[i].edges, tracks[i].scores[column], floor, judge, changes);
  }
  std::ranges::sort(changes, std::greater(), &Change::score);
  Curve points;
  int true_positives = 0;
  double false_rate = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    true_positives += changes[i].true_positives;
    false_rate += changes[i].false_rate;
    if (i + 1 < changes.size() && changes[i + 1].score == changes[i].score) continue;
    points.push_back({false_rate, judge.true_rate(true_positives)});
  }
  return staircase(std::move(points));
}

}  // namespace

Counts count_intersections(const Truth& truth, const Detections& detections, std::size_t class_index,
                           const Criteria& criteria) {
  Judge judge(truth, class_index, criteria, nullptr);
  return tally(judge, truth, detections, class_index).first;
}

std::vector<Curve> class_curves(const Truth& truth, std::span<const Track> tracks, const Criteria& criteria,
                                std::span<const std::size_t> columns) {
  const Totals totals(truth);
  std::vector<Curve> curves;
  for (std::size_t c = 0; c < truth.labels.size(); ++c) {
    Judge judge(truth, c, criteria, &totals);
    curves.push_back(class_curve(judge, tracks, columns.empty() ? c : columns[c]));
  }
  return curves;
}

std::vector<Curve> class_curves(const Truth& truth, std::span<const Detections> thresholds,
                                const Criteria& criteria) {
  const Totals totals(truth);
  std::vector<Curve> curves;
  for (std::size_t c = 0; c < truth.labels.size(); ++c) {
    Judge judge(truth, c, criteria, &totals);
    Curve points;
    for (const Detections& detections : thresholds) {
      const auto [counts, false_rate] = tally(judge, truth, detections, c);
      points.push_back({false_rate, judge.true_rate(counts.true_positives)});
    }
    curves.push_back(staircase(std::move(points)));
  }
  return curves;
}

Curve combine(const std::vector<Curve>& classes) {
  struct Rise {
    double false_rate;
    double from, to;
  };
  std::vector<Rise> rises;
  for (const Curve& curve : classes) {
    for (double before = 0; const OperatingPoint& point : curve)
      rises.push_back({point.false_rate, std::exchange(before, point.true_rate), point.true_rate});
  }
  std::ranges::sort(rises, {}, &Rise::false_rate);
  Curve combined;
  // Wide, since the deviation is the root of a difference of these.
  long double mean = 0;
  long double mean_square = 0;
  for (const Rise& rise : rises) {
    const long double step = (static_cast<long double>(rise.to) - rise.from) / classes.size();
    mean += step;
    mean_square += step * (static_cast<long double>(rise.to) + rise.from);
    if (combined.empty() || combined.back().false_rate != rise.false_rate)
      combined.push_back({rise.false_rate});
    const long double deviation = std::sqrt(std::max(0.0L, mean_square - mean * mean));
    combined.back().true_rate = static_cast<double>(std::max(0.0L, mean - deviation));
  }
  return combined;
}

double area(const Curve& curve) {
  double sum = 0;
  for (std::size_t i = 0; i < curve.size(); ++i) {
    sum += curve[i].true_rate *
           ((i + 1 < curve.size() ? curve[i + 1].false_rate : kMostFalseRate) - curve[i].false_rate);
  }
  return sum / kMostFalseRate;
}

}  // namespace sed::metrics
