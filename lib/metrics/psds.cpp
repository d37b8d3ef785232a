#include "metrics/psds.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace sed::metrics {
namespace {

constexpr double kHour = 3600;

/// Both sides are rounded to a microsecond, as in sed_scores_eval.
bool reaches(double part, double share, double whole) {
  return std::rint(part * 1e6) >= std::rint(share * whole * 1e6);
}

/// The running counts of one class, as detections are added and taken back.
class Tally {
 public:
  Tally(const Truth& truth, std::size_t class_index, const Criteria& criteria)
      : class_(class_index), criteria_(criteria), cross_costs_(truth.labels.size()) {
    double seconds = 0;
    for (const Truth::Clip& clip : truth.clips) {
      seconds += clip.duration;
      counts.true_events += static_cast<int>(clip.events[class_].size());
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

  /// What a detection added to the false rate, or nothing if it is relevant.
  using Verdict = std::optional<double>;

  void start_clip(const Truth::Clip& clip) {
    events_ = &clip.events;
    covered_.assign(clip.events[class_].size(), 0);
  }

  Verdict add(const Span& detection) {
    Verdict verdict;
    if (!reaches(overlap(detection, (*events_)[class_]), criteria_.detection, detection.length())) {
      verdict = false_cost_;
      for (std::size_t k = 0; k < cross_costs_.size(); ++k) {
        if (cross_costs_[k] == 0 || (*events_)[k].empty()) continue;
        if (reaches(overlap(detection, (*events_)[k]), criteria_.cross_trigger, detection.length()))
          *verdict += cross_costs_[k];
      }
    }
    apply(detection, verdict, 1);
    return verdict;
  }

  void take_back(const Span& detection, const Verdict& verdict) { apply(detection, verdict, -1); }

  Counts counts;
  double false_rate = 0;

 private:
  void apply(const Span& detection, const Verdict& verdict, int sign) {
    if (verdict) {
      counts.false_positives += sign;
      false_rate += sign * *verdict;
      return;
    }
    const Spans& events = (*events_)[class_];
    auto event = std::ranges::upper_bound(events, detection.onset, {}, &Span::offset);
    for (; event != events.end() && event->onset < detection.offset; ++event) {
      double& covered = covered_[event - events.begin()];
      counts.true_positives -= static_cast<int>(reaches(covered, criteria_.truth, event->length()));
      covered += sign * (std::min(detection.offset, event->offset) - std::max(detection.onset, event->onset));
      counts.true_positives += static_cast<int>(reaches(covered, criteria_.truth, event->length()));
    }
  }

  std::size_t class_;
  Criteria criteria_;
  double false_cost_ = 0;
  std::vector<double> cross_costs_;
  const ClipEvents* events_ = nullptr;
  std::vector<double> covered_;  // of each of the clip's true events, by relevant detections
};

Tally tally(const Truth& truth, const Detections& detections, std::size_t class_index,
            const Criteria& criteria) {
  Tally tally(truth, class_index, criteria);
  for (std::size_t i = 0; i < truth.clips.size(); ++i) {
    tally.start_clip(truth.clips[i]);
    for (const Span& detection : detections[i][class_index]) tally.add(detection);
  }
  return tally;
}

/// How the counts change when the threshold falls below a score.
struct Change {
  double score;
  int true_positives;
  double false_rate;
};

/// Lowers the threshold through a clip's scores. Each frame that comes in joins the detections beside it.
void sweep(const std::vector<double>& edges, const std::vector<double>& scores, Tally& tally,
           std::vector<Change>& changes) {
  std::vector<std::pair<double, std::size_t>> order;
  for (const double score : scores) order.emplace_back(-score, order.size());
  std::ranges::sort(order, {}, [](const auto& entry) { return entry.first; });

  // For the edges at which a detection begins or ends, its other edge; for the rest, the edge itself.
  std::vector<std::size_t> other_edge(edges.size());
  std::iota(other_edge.begin(), other_edge.end(), 0);
  std::vector<Tally::Verdict> verdicts(edges.size());  // by first edge
  for (const auto& [negated, frame] : order) {
    const Change before{-negated, tally.counts.true_positives, tally.false_rate};
    const std::size_t first = other_edge[frame];
    const std::size_t last = other_edge[frame + 1];
    if (first < frame) tally.take_back({edges[first], edges[frame]}, verdicts[first]);
    if (last > frame + 1) tally.take_back({edges[frame + 1], edges[last]}, verdicts[frame + 1]);
    verdicts[first] = tally.add({edges[first], edges[last]});
    other_edge[first] = last;
    other_edge[last] = first;
    const Change change{before.score, tally.counts.true_positives - before.true_positives,
                        tally.false_rate - before.false_rate};
    if (change.true_positives != 0 || std::abs(change.false_rate) > 1e-9) changes.push_back(change);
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

double true_rate(int true_positives, const Counts& counts) {
  return true_positives / std::max(1.0, 1.0 * counts.true_events);
}

}  // namespace

Counts count_intersections(const Truth& truth, const Detections& detections, std::size_t class_index,
                           const Criteria& criteria) {
  return tally(truth, detections, class_index, criteria).counts;
}

Curve class_curve(const Truth& truth, std::span<const Track> tracks, std::size_t class_index,
                  std::size_t column, const Criteria& criteria) {
  Tally tally(truth, class_index, criteria);
  std::vector<Change> changes;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    tally.start_clip(truth.clips[i]);
    sweep(tracks[i].edges, tracks[i].scores[column], tally, changes);
  }
  std::ranges::sort(changes, std::greater(), &Change::score);
  Curve points;
  int true_positives = 0;
  double false_rate = 0;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    true_positives += changes[i].true_positives;
    false_rate += changes[i].false_rate;
    if (i + 1 < changes.size() && changes[i + 1].score == changes[i].score) continue;
    points.push_back({false_rate, true_rate(true_positives, tally.counts)});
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
    Curve points;
    for (const Detections& detections : thresholds) {
      const Tally result = tally(truth, detections, c, criteria);
      points.push_back({result.false_rate, true_rate(result.counts.true_positives, result.counts)});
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
