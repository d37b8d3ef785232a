#include "sed/event_tracker.h"

#include <array>

#include "common/fail.h"

namespace sed {

std::string_view to_string(Reason reason) {
  constexpr std::array kNames{"ended", "eos", "flush", "reset", "gap", "stalled", "disabled", "stopped"};
  return kNames.at(static_cast<std::size_t>(reason));
}

EventTracker::EventTracker(const ScoreLayout& layout, std::uint64_t first_id)
    : frame_(layout.frame),
      delays_(layout.delays),
      rules_{{layout.classes.thresholds.begin(), layout.classes.thresholds.end()}},
      next_id_(first_id),
      runs_(layout.columns()) {}

std::vector<Event> EventTracker::set_rules(Rules rules) {
  if (rules.thresholds.size() != runs_.size()) {
    fail("There are {} thresholds for {} classes.", rules.thresholds.size(), runs_.size());
  }
  rules_ = std::move(rules);
  std::vector<Event> events;
  for (std::size_t c = 0; c < runs_.size(); ++c) {
    if (!rules_.thresholds[c]) finish(c, Reason::disabled, events);
  }
  return events;
}

std::vector<Event> EventTracker::push(std::span<const float> rows) {
  std::vector<Event> events;
  for (; rows.size() >= runs_.size(); rows = rows.subspan(runs_.size()), ++rows_) {
    for (std::size_t c = 0; c < runs_.size(); ++c) {
      if (is_score(rows[c]) && rules_.thresholds[c]) step(c, (rows_ - delays_[c]) * frame_, rows[c], events);
    }
  }
  return events;
}

void EventTracker::step(std::size_t class_index, Samples time, float score, std::vector<Event>& events) {
  std::optional<Run>& run = runs_[class_index];
  if (score <= *rules_.thresholds[class_index]) {
    if (!run) return;
    run->in_gap = true;
    if (time + frame_ - run->active_until >= rules_.hold) finish(class_index, Reason::ended, events);
    return;
  }
  if (!run) run = Run{.event = {.class_index = class_index, .onset = time}};
  run->event.score = std::max(run->event.score, score);
  run->active_until = time + frame_;
  run->in_gap = false;
  if (run->event.id == 0 && run->active_until - run->event.onset >= rules_.min_duration) {
    run->event.id = next_id_++;
    events.push_back(run->event);
  }
}

void EventTracker::finish(std::size_t class_index, Reason reason, std::vector<Event>& events) {
  std::optional<Run> run = std::exchange(runs_[class_index], std::nullopt);
  if (!run || run->event.id == 0) return;
  run->event.offset = run->active_until;
  run->event.reason = run->in_gap ? Reason::ended : reason;
  events.push_back(run->event);
}

std::vector<Event> EventTracker::close(Reason reason) {
  std::vector<Event> events;
  for (std::size_t c = 0; c < runs_.size(); ++c) finish(c, reason, events);
  return events;
}

std::vector<Event> EventTracker::drain(Reason reason) {
  std::vector<Event> events = close(reason);
  reset();
  return events;
}

void EventTracker::reset() {
  rows_ = 0;
  runs_.assign(runs_.size(), std::nullopt);
}

}  // namespace sed
