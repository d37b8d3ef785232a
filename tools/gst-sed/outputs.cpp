#include "gst-sed/outputs.h"

#include <algorithm>
#include <ranges>

#include "common/fail.h"
#include "common/files.h"
#include "events/formats.h"
#include "gst-sed/output_folder.h"
#include "gst-sed/report/page.h"
#include "gst-sed/rules.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

constexpr Samples kMeterInterval = kSampleRate * 15 / 100;
constexpr Samples kCaptionInterval = kSampleRate;

void write_report(const std::string& path, const Findings& findings) {
  const fs::path place = fs::weakly_canonical(fs::absolute(path));
  replace_file(place, render_page(findings, place.parent_path()));
}

}  // namespace

Outputs::Outputs(const std::vector<Input>& inputs, std::shared_ptr<Console> console)
    : console_(std::move(console)) {
  for (const Input& input : inputs) {
    Routes& routes = routes_[&input];
    if (!input.report.empty()) {
      const auto [report, is_new] = reports_.try_emplace(input.report, input.zone);
      if (is_new) const AtomicFile trial(input.report);  // not only after a week of recordings
      routes.findings = &report->second;
    }
    if (input.kind == Input::Kind::log) continue;
    if (!input.output.empty()) {
      routes.logs.push_back(
          &logs_.try_emplace(input.output, input.output, input.format, input.zone, console_).first->second);
      routes.logs.back()->add(input);
    }
    if (!input.broker.host.empty())
      routes.home = &homes_.try_emplace(input.broker, input.broker, console_).first->second;
    if (!input.clips_folder.empty()) {
      const fs::path folder =
          fs::weakly_canonical(fs::absolute(input.clips_folder) / "").lexically_normal() / "";
      routes.keeper = &keepers_.try_emplace(folder, input, console_).first->second;
      if (!routes.keeper->has_the_limits_of(input))
        fail("Two inputs keep their clips in \"{}\" by different limits.", input.clips_folder);
    }
    if (input.is_live()) console_->show(input, StatusRecord{.state = "connecting"});
    only_prints_ &= input.output == "-" && routes.home == nullptr && routes.keeper == nullptr &&
                    routes.findings == nullptr && input.labels_folder.empty();
  }
}

void Outputs::describe(const Input& input, const ModelInfo& model) {
  Routes& routes = routes_.at(&input);
  routes.model = (model.folder / "").lexically_normal().parent_path().filename();
  if (routes.home != nullptr) routes.home->announce(input.origin, reported_labels(input, model));
}

void Outputs::start() {
  for (HomeAssistant& home : homes_ | std::views::values) home.start();
  sweep_clips();
}

Samples Outputs::status_interval_for(const Input& input) const {
  const bool is_captioned = input.format == Format::vtt || format_named_by(input.output) == Format::vtt;
  const Samples needed = console_->shows_meters()                     ? kMeterInterval
                         : is_captioned || !input.broker.host.empty() ? kCaptionInterval
                                                                      : 0;
  return needed > 0 && input.status_interval > 0 ? std::min(needed, input.status_interval)
                                                 : needed + input.status_interval;
}

/// A live input's own file is a log. Over HTTP, only its first audio shows that it is live.
Outputs::Routes& Outputs::routes_of(const Input& input) {
  Routes& routes = routes_.at(&input);
  if (input.is_live() && !input.labels_file.empty() && input.problem.empty() &&
      !std::exchange(routes.has_own_log, true)) {
    fs::create_directories(input.labels_file.parent_path());
    routes.logs.push_back(
        &logs_
             .try_emplace(input.labels_file, input.labels_file, labels_format_of(input), input.zone, console_)
             .first->second);
    routes.logs.back()->add(input);
    claim(input.labels_folder, input.labels_file, input);
  }
  return routes;
}

void Outputs::report(const Input& input, const Event& event) {
  Routes& routes = routes_of(input);
  if (routes.home != nullptr) routes.home->report(input.origin, event);
  if (routes.findings != nullptr) routes.findings->add(Findings::source_of(input), event);
  if (input.is_live()) console_->show(input, event);
  if (!input.is_live() && !input.labels_file.empty()) routes.events.push_back(event);
  for (Log* log : routes.logs) log->write(event);
}

void Outputs::report(const Input& input, StatusRecord status) {
  Routes& routes = routes_of(input);
  if (routes.home != nullptr) routes.home->report(input.origin, status);
  if (input.pace == Input::Pace::recording) return;
  console_->show(input, status);
  // The others may need the status more often than the user has asked for it.
  const bool is_due = input.status_interval > 0 && (status_interval_for(input) == input.status_interval ||
                                                    status.time >= routes.status_due);
  if (is_due || !routes.status || status.state != routes.status->state)
    write_status(input, status, !routes.status);
  for (Log* log : routes.logs) {
    if (status.state != "stopped") log->settle(status);
  }
  routes.status = std::move(status);
}

void Outputs::write_status(const Input& input, StatusRecord status, bool is_first) {
  Routes& routes = routes_.at(&input);
  if (is_first) std::tie(status.model, status.settings) = std::pair(routes.model, describe_settings(input));
  routes.status_due = status.time + to_duration(input.status_interval - status_interval_for(input) / 2);
  if (routes.findings != nullptr) routes.findings->add(status);
  for (Log* log : routes.logs) log->write(status);
}

void Outputs::report(const Input& input, const ClipRecord& clip) {
  Routes& routes = routes_of(input);
  if (routes.home != nullptr) routes.home->report(input.origin, clip);
  if (routes.findings != nullptr) routes.findings->add(clip);
  if (routes.keeper != nullptr) routes.keeper->add(clip.location);
  for (Log* log : routes.logs) log->write(clip);
}

void Outputs::write_labels(const Input& input) {
  if (input.is_live() || input.labels_file.empty()) return;
  AtomicFile file(input.labels_file);
  EventWriter writer(file.draft(), labels_format_of(input), input.zone);
  writer.start(false);
  for (const Event& event : std::exchange(routes_.at(&input).events, {})) writer.write(event);
  writer.flush();
  file.commit();
  claim(input.labels_folder, input.labels_file, input);
}

void Outputs::complete(const Input& input, bool was_heard, Samples length) {
  const Routes& routes = routes_.at(&input);
  if (routes.home != nullptr && input.origin == input.name)
    routes.home->report(input.origin, StatusRecord{.state = "stopped"});
  if (routes.findings != nullptr && !input.is_live())
    routes.findings->add_recording(input, routes.model, was_heard, length);
  for (Log* log : routes.logs) log->complete(input, was_heard);
}

void Outputs::refresh() {
  // Each file of a log says from when to when it listened, and with what.
  const auto restate = [&](bool is_first) {
    for (auto& [input, routes] : routes_) {
      if (!routes.status || routes.status->state == "stopped") continue;
      routes.status->time = std::chrono::system_clock::now();
      write_status(*input, *routes.status, is_first);
    }
  };
  restate(false);
  for (Log& log : logs_ | std::views::values) log.reopen();
  restate(true);
  for (const auto& [path, findings] : reports_) write_report(path, findings);
}

void Outputs::sweep_clips() {
  for (ClipKeeper& keeper : keepers_ | std::views::values) keeper.sweep();
}

bool Outputs::are_wanted() const {
  for (const HomeAssistant& home : homes_ | std::views::values) home.check();
  return !only_prints_ || logs_.empty() || !logs_.at("-").is_failing();
}

bool Outputs::finish() {
  bool is_whole = true;
  for (ClipKeeper& keeper : keepers_ | std::views::values) keeper.finish();
  for (const auto& [path, findings] : reports_) {
    if (findings.has_heard()) write_report(path, findings);
  }
  for (HomeAssistant& home : homes_ | std::views::values) is_whole &= home.finish();
  for (Log& log : logs_ | std::views::values) is_whole &= log.finish();
  return is_whole;
}

}  // namespace sed::tools
