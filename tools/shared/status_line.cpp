#include "shared/status_line.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <format>

namespace sed::tools {
namespace {

void to_terminal(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

StatusLine::StatusLine() : visible_(isatty(STDERR_FILENO) != 0) {}

void StatusLine::show(std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (!visible_ || (drawn_ && now - drawn_at_ < std::chrono::milliseconds(100))) return;
  // Long lines are cut, not wrapped, and the cursor goes back to the first, from where clear() erases.
  const auto breaks = std::ranges::count(text, '\n');
  to_terminal(
      std::format("\033[J\033[?7l{}\033[?7h\r{}", text, breaks > 0 ? std::format("\033[{}A", breaks) : ""));
  drawn_ = true;
  drawn_at_ = now;
}

void StatusLine::clear() {
  if (drawn_) to_terminal("\033[J");
  drawn_ = false;
}

void StatusLine::note(std::string_view text) {
  clear();
  to_terminal(std::format("{}\n", text));
}

std::string progress_bar(double share, int width) {
  const auto filled = std::lround(std::clamp(share, 0.0, 1.0) * width);
  return std::format("[{:#<{}}{:.<{}}]", "", filled, "", width - filled);
}

std::string clock_time(double seconds) {
  const auto whole = std::lround(seconds);
  return std::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace sed::tools
