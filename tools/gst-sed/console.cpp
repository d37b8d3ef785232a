#include "gst-sed/console.h"

#include <format>

#include "events/formats.h"
#include "gst-sed/addresses.h"

namespace sed::tools {
namespace {

constexpr double kMeterRange = 80;  // dB
constexpr std::size_t kMostMeters = 16;

}  // namespace

Console::Console(const std::vector<Input>& inputs) {
  for (const Input& input : inputs) {
    Output& output = outputs_.try_emplace(input.output, input.output, input.format).first->second;
    output.append |= input.is_live();
    files_ += static_cast<int>(!input.is_live());
    if (input.is_live()) meters_[&input].status.state = "connecting";
  }
}

EventWriter& Console::writer_of(const Input& input) {
  Output& output = outputs_.at(input.output);
  if (input.output == "-") status_.clear();
  output.writer.start(output.append);
  return output.writer;
}

void Console::report(const Input& input, const Event& event) {
  writer_of(input).write(event);
  const auto meter = meters_.find(&input);
  if (meter == meters_.end()) return;
  meter->second.open_events[event.id] = event.label;
  if (event.offset) meter->second.open_events.erase(event.id);
}

void Console::report(const Input& input, const StatusRecord& status) {
  if (!input.is_live()) return;
  Meter& meter = meters_[&input];
  // A meter needs the status more often than the user may have asked for it.
  const std::chrono::duration<double> since = status.time - meter.written_at;
  const bool due = input.status_interval > 0 && (!shows_meters() || since.count() >= input.status_interval);
  if (due || status.state != meter.status.state) {
    writer_of(input).write(status);
    meter.written_at = status.time;
  }
  meter.status = status;
}

void Console::tell(const Input& input, const std::string& sentence) {
  status_.note(
      printable(std::format("gst-sed: {}: {}", input.name, without_secrets(sentence, input.address))));
}

void Console::complete(const Input& input) { writer_of(input).flush(); }

void Console::redraw(double files_done) {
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
  if (files_done > 0 && files_done < files_ && elapsed > 1) {
    const double share = files_done / files_;
    text += std::format("\n{} {:.0f}%, {} left", progress_bar(share), 100 * share,
                        clock_time(elapsed / share - elapsed));
    if (files_ > 1) text += std::format(", {} of {} files", static_cast<int>(files_done), files_);
  }
  if (!text.empty()) status_.show(text.substr(1));
}

}  // namespace sed::tools
