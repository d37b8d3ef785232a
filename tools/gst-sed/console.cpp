#include "gst-sed/console.h"

#include <format>

#include "sed/names.h"

namespace sed::tools {
namespace {

constexpr double kMeterRange = 80;  // dB
constexpr std::size_t kMostMeters = 16;

}  // namespace

void Console::note(const std::string& sentence) {
  const std::scoped_lock lock(mutex_);
  status_.note(printable("gst-sed: " + sentence));
}

void Console::show(const Input& input, const Event& event) {
  const std::scoped_lock lock(mutex_);
  meters_[&input].open_events[event.id] = event.label;
  if (event.offset) meters_[&input].open_events.erase(event.id);
}

void Console::show(const Input& input, const StatusRecord& status) {
  const std::scoped_lock lock(mutex_);
  meters_[&input].status = status;
}

void Console::clear() {
  const std::scoped_lock lock(mutex_);
  status_.clear();
}

void Console::redraw(const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  std::string text;
  for (std::size_t count = 0; const auto& [input, meter] : meters_) {
    if (++count > kMostMeters) break;
    const StatusRecord& status = meter.status;
    text += std::format("\n{:<12} ", printable(input->name));
    if (status.state != "listening") {
      text += status.state;
      continue;
    }
    text += progress_bar(1 + status.level / kMeterRange, 16);
    text += status.level <= -120 ? " no signal" : std::format(" {:4.0f} dBFS", status.level);
    for (const auto& entry : meter.open_events)
      text += std::format("  \033[7m {} \033[0m", printable(entry.second));
    for (const auto& [label, score] : status.top) text += std::format("  {:.2f} {}", score, printable(label));
  }
  const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  if (progress.share > 0 && progress.share < 1 && elapsed > 1) {
    text += std::format("\n{} {:.0f}%, {} left", progress_bar(progress.share), 100 * progress.share,
                        clock_time(elapsed / progress.share - elapsed));
    if (progress.files > 1) text += std::format(", {} of {} files", progress.files_done, progress.files);
  }
  if (!text.empty()) status_.show(text.substr(1));
}

}  // namespace sed::tools
