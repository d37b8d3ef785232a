#include "sed/event_tracker.h"

#include <algorithm>
#include <array>

#include "common/fail.h"
#include "sed/names.h"

namespace sed {
namespace {

constexpr std::array kReasons{"ended", "eos", "flush", "reset", "gap", "stalled", "disabled", "stopped"};
// A bang is loudest just before its score rises.
constexpr Samples kLevelLead = 4 * kLevelStep;
constexpr Samples kNever = INT64_MAX;

std::int64_t first_level_for(Samples time) {
  return units_covering(std::max<Samples>(0, time - kLevelLead), kLevelStep);
}

}  // namespace

std::string_view to_string(Reason reason) { return kReasons.at(static_cast<std::size_t>(reason)); }

Reason reason_named(std::string_view name) {
  return static_cast<Reason>(index_of("reason", name, std::vector<std::string>(std::from_range, kReasons)));
}

EventTracker::Rules EventTracker::rules_of(const Classes& classes) {
  Rules rules(classes.labels.size());
  for (std::size_t c = 0; c < rules.size(); ++c) {
    rules[c].threshold = classes.thresholds.at(c);
    if (!classes.holds.empty()) rules[c].hold = classes.holds[c];
    if (!classes.min_durations.empty()) rules[c].min_duration = classes.min_durations[c];
    if (!classes.leads.empty()) rules[c].lead = classes.leads[c];
  }
  return rules;
}

EventTracker::EventTracker(const ScoreLayout& layout, std::uint64_t first_id)
    : frame_(layout.frame), rules_(rules_of(layout.classes)), next_id_(first_id) {
  for (std::size_t c = 0; c < layout.columns(); ++c)
    columns_.push_back({.label = layout.classes.labels[c], .delay = layout.delays[c], .rise = kNever});
}

std::vector<Event> EventTracker::set_rules(Rules rules) {
  if (rules.size() != columns_.size())
    fail("There are {} rules for {} classes.", rules.size(), columns_.size());
  rules_ = std::move(rules);
  std::vector<Event> events;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    if (rules_[c].threshold) continue;
    finish(columns_[c], Reason::disabled, events);
    columns_[c].sound.reset();
    columns_[c].rise = kNever;
  }
  return events;
}

void EventTracker::hear(std::span<const float> levels) {
  levels_.insert(levels_.end(), levels.begin(), levels.end());
}

std::optional<float> EventTracker::level_of(Samples time) const {
  const auto at = [&](std::int64_t index) {
    return levels_.begin() + std::clamp<std::int64_t>(index - first_level_, 0, std::ssize(levels_));
  };
  const auto first = at(first_level_for(time));
  const auto last = at(units_covering(time + frame_, kLevelStep));
  return first < last ? std::optional(*std::max_element(first, last)) : std::nullopt;
}

std::vector<Event> EventTracker::push(std::span<const float> rows) {
  std::vector<Event> events;
  if (rows.empty()) return events;
  for (; rows.size() >= columns_.size(); rows = rows.subspan(columns_.size()), ++rows_) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (is_score(rows[c]) && rules_[c].threshold)
        step(c, (rows_ - columns_[c].delay) * frame_, rows[c], events);
    }
  }
  const int longest_delay = std::ranges::max_element(columns_, {}, &Column::delay)->delay;
  const std::int64_t needed = first_level_for((rows_ - longest_delay) * frame_);
  for (; first_level_ < needed && !levels_.empty(); ++first_level_) levels_.pop_front();
  return events;
}

void EventTracker::step(std::size_t class_index, Samples time, float score, std::vector<Event>& events) {
  Column& column = columns_[class_index];
  const Rule& rule = rules_[class_index];
  std::optional<Sound>& sound = column.sound;
  const Samples rise = std::min(column.rise, time);
  const bool rising = score > kRise * *rule.threshold && score <= *rule.threshold;
  column.rise = rising ? std::max(rise, time + frame_ - rule.lead / frame_ * frame_) : kNever;
  if (score > *rule.threshold) {
    if (!sound) sound = Sound{.rise = rise, .onset = time};
    sound->score = std::max(sound->score, score);
    sound->level = std::max(sound->level, level_of(time));
    if (sound->counts || sound->level.value_or(rule.min_level) >= rule.min_level)
      return prolong(class_index, time + frame_, events);
  } else {
    sound.reset();
  }
  if (column.run && time + frame_ - column.run->active_until >= rule.hold)
    finish(column, Reason::ended, events);
}

void EventTracker::prolong(std::size_t class_index, Samples end, std::vector<Event>& events) {
  Column& column = columns_[class_index];
  Sound& sound = *column.sound;
  if (!column.run) {
    column.run =
        Run{.event = {.class_index = class_index, .onset = sound.rise, .label = column.label, .count = 0},
            .active_until = sound.onset};
  }
  Run& run = *column.run;
  if (!std::exchange(sound.counts, true)) ++run.event.count;
  run.event.score = std::max(run.event.score, sound.score);
  run.event.level = std::max(run.event.level, sound.level);
  run.sounded += end - std::max(sound.onset, run.active_until);
  run.active_until = end;
  if (run.event.id == 0 && run.sounded >= rules_[class_index].min_duration) {
    run.event.id = next_id_++;
    events.push_back(run.event);
  }
}

void EventTracker::finish(Column& column, Reason reason, std::vector<Event>& events) {
  std::optional<Run> run = std::exchange(column.run, std::nullopt);
  if (!run || run->event.id == 0) return;
  run->event.offset = run->active_until;
  run->event.reason = column.sound && column.sound->counts ? reason : Reason::ended;
  events.push_back(std::move(run->event));
}

std::vector<Event> EventTracker::close(Reason reason) {
  std::vector<Event> events;
  for (Column& column : columns_) {
    finish(column, reason, events);
    column.sound.reset();
    column.rise = kNever;
  }
  return events;
}

std::vector<Event> EventTracker::drain(Reason reason) {
  std::vector<Event> events = close(reason);
  reset();
  return events;
}

void EventTracker::reset() {
  close(Reason::reset);
  rows_ = first_level_ = 0;
  levels_.clear();
}

std::vector<Event> EventTracker::open_events() const {
  std::vector<Event> events;
  for (const Column& column : columns_) {
    if (column.run && column.run->event.id != 0) events.push_back(column.run->event);
  }
  return events;
}

Samples EventTracker::decided() const {
  Samples time = rows_ * frame_;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    const auto& [label, delay, sound, run, rise] = columns_[c];
    if (rules_[c].threshold) time = std::min({time, (rows_ - delay) * frame_, rise});
    if (sound && !sound->counts) time = std::min(time, sound->rise);
    if (run) time = std::min(time, run->event.id != 0 ? run->active_until : run->event.onset);
  }
  return std::max<Samples>(0, time);
}

}  // namespace sed
