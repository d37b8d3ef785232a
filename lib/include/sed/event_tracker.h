#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "sed/scores.h"

namespace sed {

/// Why an event closed.
enum class Reason { ended, eos, flush, reset, gap, stalled, disabled, stopped };
std::string_view to_string(Reason reason);

/// The onset or the offset of a sound. Every onset is followed by exactly one offset with the same id.
struct Event {
  std::uint64_t id = 0;
  std::size_t class_index = 0;
  /// The highest so far.
  float score = 0;
  Samples onset = 0;
  /// Set when the event closes.
  std::optional<Samples> offset;
  Reason reason = Reason::ended;
};

/// Turns scores into events. A class is active while its score is above its threshold.
class EventTracker {
 public:
  struct Rules {
    /// For each class. One without a threshold is switched off.
    std::vector<std::optional<float>> thresholds;
    /// A shorter sound gives no event.
    Samples min_duration = 0;
    /// A shorter gap does not end an event.
    Samples hold = 0;
  };

  /// Starts with the layout's thresholds. Ids count from `first_id`, and go on across streams.
  explicit EventTracker(const ScoreLayout& layout, std::uint64_t first_id = 1);

  /// Applies from the next row on. Returns the offsets of classes that it switches off.
  std::vector<Event> set_rules(Rules rules);
  std::vector<Event> push(std::span<const float> rows);
  /// Closes the open events at the last analysed time. The stream may go on.
  std::vector<Event> close(Reason reason);
  /// Ends the stream: closes the open events and resets.
  std::vector<Event> drain(Reason reason = Reason::eos);
  /// Starts a new stream, without offsets for the open events.
  void reset();

  std::uint64_t next_id() const { return next_id_; }

 private:
  /// A sound in progress. It has no id until it has lasted long enough.
  struct Run {
    Event event;
    Samples active_until = 0;
    bool in_gap = false;
  };

  void step(std::size_t class_index, Samples time, float score, std::vector<Event>& events);
  void finish(std::size_t class_index, Reason reason, std::vector<Event>& events);

  Samples frame_;
  std::vector<int> delays_;
  Rules rules_;
  std::uint64_t next_id_;
  std::int64_t rows_ = 0;
  std::vector<std::optional<Run>> runs_;
};

}  // namespace sed
