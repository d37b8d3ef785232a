#include "common/svg.h"

#include <array>
#include <format>

namespace sed {

std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '&' || letter == '<' || letter == '>') {
      escaped += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

Svg::Svg(double width, double height)
    : content_(std::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                           R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" font-size="12">)"
                           "\n",
                           width, height)) {
  box({0, 0}, {width, height}, "white");
}

void Svg::line(const std::vector<Point>& points, std::string_view colour, double width) {
  content_ += std::format(R"(<polyline fill="none" stroke="{}" stroke-width="{}" points=")", colour, width);
  for (const Point& point : points) content_ += std::format("{:.1f},{:.1f} ", point.x, point.y);
  content_ += "\"/>\n";
}

void Svg::box(Point corner, Point size, std::string_view colour, double opacity) {
  content_ += std::format(
      "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\" opacity=\"{}\"/>\n",
      corner.x, corner.y, size.x, size.y, colour, opacity);
}

void Svg::text(Point at, std::string_view content, std::string_view anchor) {
  content_ += std::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", at.x, at.y,
                          anchor, escape_markup(content));
}

void Svg::png(Point corner, Point size, std::string_view base64) {
  content_ +=
      std::format(R"(<image x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" preserveAspectRatio="none" )"
                  "href=\"data:image/png;base64,{}\"/>\n",
                  corner.x, corner.y, size.x, size.y, base64);
}

std::string_view Svg::colour(std::size_t index) {
  constexpr std::array kColours{"#d62728", "#8c564b", "#ff7f0e", "#9467bd", "#2ca02c",
                                "#7f7f7f", "#bcbd22", "#17becf", "#1f77b4", "#e377c2"};
  return kColours[index % kColours.size()];
}

}  // namespace sed
