#include "metrics/report.h"

#include <format>

#include "common/svg.h"

namespace sed::metrics {
namespace {

constexpr double kPanel = 340;
constexpr double kMargin = 56;

void draw_panel(Svg& svg, double left, const std::string& title, const std::vector<Curve>& curves) {
  const auto x = [&](double rate) { return left + kPanel * rate / kMostFalseRate; };
  const auto y = [](double rate) { return kMargin + kPanel * (1 - rate); };
  for (int i = 0; i <= 5; ++i) {
    const double share = i / 5.0;
    svg.line({{left, y(share)}, {left + kPanel, y(share)}}, "#ddd");
    svg.text({left - 6, y(share) + 4}, std::format("{:.1f}", share), "end");
    svg.text({x(share * kMostFalseRate), y(0) + 16}, std::format("{:.0f}", share * kMostFalseRate), "middle");
  }
  svg.text({left + kPanel / 2, kMargin - 14},
           std::format("{} = {:.3f}: true positive rate", title, psds(curves)), "middle");
  svg.text({left + kPanel / 2, y(0) + 36}, "effective false positives an hour", "middle");
  const auto draw = [&](const Curve& curve, std::string_view colour, double width) {
    std::vector<Svg::Point> points{{x(0), y(0)}};
    for (const OperatingPoint& point : curve) {
      points.push_back({x(point.false_rate), points.back().y});
      points.push_back({x(point.false_rate), y(point.true_rate)});
    }
    points.push_back({x(kMostFalseRate), points.back().y});
    svg.line(points, colour, width);
  };
  for (std::size_t c = 0; c < curves.size(); ++c) draw(curves[c], Svg::colour(c), 1);
  draw(combine(curves), "black", 2.5);
}

}  // namespace

void Report::sum_up_curves() {
  overall.psds1 = psds(psds1_curves);
  overall.psds2 = psds(psds2_curves);
  for (std::size_t c = 0; c < classes.size(); ++c) {
    classes[c].psds1 = area(psds1_curves[c]);
    classes[c].psds2 = area(psds2_curves[c]);
  }
}

void Report::add_f1(const Truth& truth, const Detections& detections) {
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const auto record = [&](std::optional<double> Figures::* figure, const Counts& counts) {
      classes[c].*figure = counts.f1();
      overall.*figure = (overall.*figure).value_or(0) + counts.f1() / static_cast<double>(classes.size());
    };
    record(&Figures::intersection_f1, count_intersections(truth, detections, c));
    record(&Figures::collar_f1, count_collar_matches(truth, detections, c));
    record(&Figures::segment_f1, count_segments(truth, detections, c));
  }
}

std::string plot_psd_roc(const Report& report, const std::vector<std::string>& labels) {
  constexpr double kLegend = 2 * (kPanel + kMargin) + 24;
  constexpr double kRow = 18;
  Svg svg(kLegend + 220, 2 * kMargin + std::max(kPanel, kRow * static_cast<double>(labels.size() + 1)));
  draw_panel(svg, kMargin, "PSDS-1", report.psds1_curves);
  draw_panel(svg, kPanel + 2 * kMargin, "PSDS-2", report.psds2_curves);
  for (std::size_t c = 0; c <= labels.size(); ++c) {
    const double y = kMargin + kRow * static_cast<double>(c);
    svg.line({{kLegend, y}, {kLegend + 18, y}}, c < labels.size() ? Svg::colour(c) : "black", 2.5);
    svg.text({kLegend + 24, y + 4}, c < labels.size() ? labels[c] : "mean less deviation");
  }
  return svg.finish();
}

}  // namespace sed::metrics
