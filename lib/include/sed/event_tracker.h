#pragma once

#include <deque>
#include <span>

#include "sed/event.h"
#include "sed/scores.h"

namespace sed {

/// Turns scores into events. A class sounds while its score is above its threshold.
class EventTracker {
 public:
  struct Rule {
    /// A class without one is switched off.
    std::optional<float> threshold;
    /// A shorter gap does not end an event.
    Samples hold = 0;
    /// An event that sounds for less time, without its gaps, is not reported.
    Samples min_duration = 0;
    /// A sound that stays below this neither starts an event nor prolongs one. In dBFS.
    float min_level = kSilentLevel;
    /// An onset is dated back while the score was above kRise of the threshold, by this much at most.
    Samples lead = 0;
  };
  static constexpr float kRise = 0.3;
  /// One for each class.
  using Rules = std::vector<Rule>;
  static Rules rules_of(const Classes& classes);

  /// Starts with the rules of the layout's classes. Ids count from `first_id`, and go on across streams.
  explicit EventTracker(const ScoreLayout& layout, std::uint64_t first_id = 1);

  const Rules& rules() const { return rules_; }
  /// Applies from the next row on. Returns the offsets of classes that it switches off.
  std::vector<Event> set_rules(Rules rules);

  /// Takes the stream's next Features::levels, before the rows of that time.
  void hear(std::span<const float> levels);
  std::vector<Event> push(std::span<const float> rows);
  /// Closes the open events at the last analysed time. The stream may go on.
  std::vector<Event> close(Reason reason);
  /// Ends the stream: closes the open events and resets.
  std::vector<Event> drain(Reason reason = Reason::eos);
  /// Starts a new stream, without offsets for the open events.
  void reset();

  /// The events that have had their onset but not their offset, as they stand now.
  std::vector<Event> open_events() const;
  /// No onset or offset that is still to come lies before this.
  Samples decided() const;
  std::uint64_t next_id() const { return next_id_; }

 private:
  /// Frames in a row that are above the threshold.
  struct Sound {
    Samples rise = 0, onset = 0;
    float score = 0;
    std::optional<float> level;
    bool counts = false;  // it has been loud enough
  };
  /// Sounds joined by the hold. It has no id until it has lasted long enough.
  struct Run {
    Event event;
    Samples sounded = 0, active_until = 0;
  };
  struct Column {
    std::string label;
    int delay = 0;
    std::optional<Sound> sound;
    std::optional<Run> run;
    /// A sound that begins with the next frame is dated back to this, if it is earlier.
    Samples rise = 0;
  };

  std::optional<float> level_of(Samples time) const;
  void step(std::size_t class_index, Samples time, float score, std::vector<Event>& events);
  void prolong(std::size_t class_index, Samples end, std::vector<Event>& events);
  static void finish(Column& column, Reason reason, std::vector<Event>& events);

  Samples frame_;
  Rules rules_;
  std::uint64_t next_id_;
  std::int64_t rows_ = 0;
  std::vector<Column> columns_;
  std::deque<float> levels_;
  std::int64_t first_level_ = 0;  // the index in the stream of the first of `levels_`
};

}  // namespace sed
