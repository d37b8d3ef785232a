#include "metrics/psds.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace sed::metrics {
namespace {

constexpr double kHour = 3600;

/// Both sides are rounded to a microsecond, as in sed_scores_eval.
bool reaches(double part, double share, double whole) {
  return std::rint(part * 1e6) >= std::rint(share * whole * 1e6);
}

/// Judges the detections of one class.
class Judge {
 public:
  Judge(const Truth& truth, std::size_t class_index, const Criteria& criteria)
      : class_(class_index), criteria_(criteria), cross_costs_(truth.labels.size()) {
    double seconds = 0;
    for (const Truth::Clip& clip : truth.clips) {
      seconds += clip.duration;
      true_events_ += static_cast<int>(clip.events[class_].size());
      for (std::size_t k = 0; k < cross_costs_.size(); ++k) {
        for (const Span& event : clip.events[k]) cross_costs_[k] += event.length();
      }
    }
    false_cost_ = kHour / seconds;
    const auto others = static_cast<double>(cross_costs_.size() - 1);
    for (std::size_t k = 0; k < cross_costs_.size(); ++k) {
      const bool counted = k != class_ && cross_costs_[k] > 0;
      cross_costs_[k] = counted ? criteria.cross_trigger_weight * kHour / cross_costs_[k] / others : 0;
    }
  }

  int true_events() const { return true_events_; }
  double true_rate(int true_positives) const { return true_positives / std::max(1.0, 1.0 * true_events_); }

  void start_clip(const Truth::Clip& clip) {
    events_ = clip.events[class_];
    covered_.assign(events_.size(), 0);
    rivals_.clear();
    for (std::size_t k = 0; k < cross_costs_.size(); ++k) {
      if (cross_costs_[k] > 0 && !clip.events[k].empty())
        rivals_.emplace_back(&clip.events[k], cross_costs_[k]);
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
  std::size_t class_;
  Criteria criteria_;
  int true_events_ = 0;
  double false_cost_ = 0;
  std::vector<double> cross_costs_;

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
    judge.start_clip(truth.clips[i]);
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
void sweep(const std::vector<double>& edges, const std::vector<double>& scores, Judge& judge,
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
  constexpr double kLowest = -std::numeric_limits<double>::infinity();
  std::vector<Open> open{{kLowest, 0, 0}};  // of rising scores
  std::vector<Cover> covers;
  for (std::size_t frame = 0; frame <= scores.size(); ++frame) {
    Open next{frame < scores.size() ? scores[frame] : kLowest, frame, 0};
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

}  // namespace

Counts count_intersections(const Truth& truth, const Detections& detections, std::size_t class_index,
                           const Criteria& criteria) {
  Judge judge(truth, class_index, criteria);
  return tally(judge, truth, detections, class_index).first;
}

Curve class_curve(const Truth& truth, std::span<const Track> tracks, std::size_t class_index,
                  std::size_t column, const Criteria& criteria) {
  Judge judge(truth, class_index, criteria);
  std::vector<Change> changes;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    judge.start_clip(truth.clips[i]);
    sweep(tracks[i].edges, tracks[i].scores[column], judge, changes);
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

std::vector<Curve> class_curves(const Truth& truth, std::span<const Track> tracks, const Criteria& criteria) {
  std::vector<Curve> curves;
  for (std::size_t c = 0; c < truth.labels.size(); ++c)
    curves.push_back(class_curve(truth, tracks, c, c, criteria));
  return curves;
}

std::vector<Curve> class_curves(const Truth& truth, std::span<const Detections> thresholds,
                                const Criteria& criteria) {
  std::vector<Curve> curves;
  for (std::size_t c = 0; c < truth.labels.size(); ++c) {
    Judge judge(truth, c, criteria);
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
  Curve combined;
  for (const Curve& curve : classes) combined.insert(combined.end(), curve.begin(), curve.end());
  std::ranges::sort(combined, {}, &OperatingPoint::false_rate);
  const auto count = static_cast<double>(classes.size());
  for (OperatingPoint& point : combined) {
    double mean = 0;
    double mean_square = 0;
    for (const Curve& curve : classes) {
      const double rate =
          std::prev(std::ranges::upper_bound(curve, point.false_rate, {}, &OperatingPoint::false_rate))
              ->true_rate;
      mean += rate / count;
      mean_square += rate * rate / count;
    }
    point.true_rate = std::max(0.0, mean - std::sqrt(std::max(0.0, mean_square - mean * mean)));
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
