#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sed {

/// Text as it must stand in XML or WebVTT. Control characters become spaces.
std::string escape_markup(std::string_view text);

/// A picture on white, in pixels from its top left corner.
class Svg {
 public:
  struct Point {
    double x, y;
  };

  Svg(double width, double height);

  void line(const std::vector<Point>& points, std::string_view colour, double width = 1);
  void box(Point corner, Point size, std::string_view colour, double opacity = 1);
  /// `anchor` is "start", "middle" or "end".
  void text(Point at, std::string_view content, std::string_view anchor = "start");
  void png(Point corner, Point size, std::string_view base64);
  std::string finish() const { return content_ + "</svg>\n"; }

  /// One of ten that are easy to tell apart.
  static std::string_view colour(std::size_t index);

 private:
  std::string content_;
};

}  // namespace sed
