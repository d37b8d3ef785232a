#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace sed::tools {

/// Text at the foot of a terminal that is redrawn in place. When standard error is not a terminal, it shows
/// nothing.
class StatusLine {
 public:
  StatusLine();
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { clear(); }

  bool is_visible() const { return visible_; }
  /// It may have several lines. At most ten updates a second are drawn.
  void show(std::string_view text);
  /// Call before writing to the terminal.
  void clear();
  /// A line that stays, on standard error.
  void note(std::string_view text);

 private:
  bool visible_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point drawn_at_;
};

std::string progress_bar(double share, int width = 24);
/// As 1:02:03.
std::string clock_time(double seconds);

}  // namespace sed::tools
