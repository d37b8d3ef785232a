#include "gst-sed/rules.h"

#include <algorithm>
#include <format>

#include "common/text.h"
#include "sed/names.h"

namespace sed::tools {
namespace {

constexpr double kLongestTime = 1e6;

}  // namespace

Rules::Rules(const Input& input, const std::vector<std::string>& labels)
    : wanted(labels.size(), input.classes.empty()),
      thresholds(per_class(input.thresholds, labels, 1)),
      holds(per_class(input.holds, labels, kLongestTime)),
      min_durations(per_class(input.min_durations, labels, kLongestTime)),
      min_levels(per_class(input.min_levels, labels, 0, kSilentLevel)) {
  for (const std::string& label : input.classes) wanted[index_of_label(label, labels)] = true;
}

Schedule schedule_of(const Input& input, const ModelInfo& model) {
  // An HTTP address may be a camera's, so it is not kept waiting for long hops either.
  const bool live = input.live_settings || input.is_live() || input.kind == Input::Kind::uri;
  Schedule schedule = live ? Schedule() : Schedule::for_files(model);
  if (input.hop) schedule.hop = input.hop;
  if (input.lookahead) schedule.lookahead = input.lookahead;
  if (!live && !input.hop)
    schedule.hop =
        std::clamp(schedule.window - *schedule.lookahead, model.hop, std::max(model.hop, *schedule.hop));
  if (!live && !input.lookahead)
    schedule.lookahead = std::clamp<Samples>(schedule.window - *schedule.hop, 0, *schedule.lookahead);
  return schedule;
}

std::vector<std::string> reported_labels(const Input& input, const ModelInfo& model) {
  const Rules rules(input, model.classes.labels);
  std::vector<std::string> labels;
  for (const auto& [label, is_wanted] : std::views::zip(model.classes.labels, rules.wanted)) {
    if (is_wanted) labels.push_back(label);
  }
  return labels;
}

std::string describe_settings(const Input& input) {
  std::vector<std::string> parts{input.classes.empty() ? "all classes"
                                                       : "only " + joined(input.classes, ", ")};
  const auto add = [&](std::string_view name, const std::vector<std::string>& items, std::string_view unit) {
    if (!items.empty()) parts.push_back(std::format("{} {}{}", name, joined(items, ", "), unit));
  };
  add("threshold", input.thresholds, "");
  add("hold", input.holds, " s");
  add("min-duration", input.min_durations, " s");
  add("min-level", input.min_levels, " dBFS");
  if (input.channel >= 0) parts.push_back(std::format("channel {}", input.channel));
  return joined(parts, "; ");
}

}  // namespace sed::tools
