#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "sed/samples.h"

namespace sed {

using UtcTime = std::chrono::sys_time<std::chrono::nanoseconds>;

constexpr std::chrono::nanoseconds to_duration(Samples samples) {
  return std::chrono::nanoseconds(samples * (std::nano::den / kSampleRate));
}

/// Why an event closed.
enum class Reason { ended, eos, flush, reset, gap, stalled, disabled, stopped };
std::string_view to_string(Reason reason);
Reason reason_named(std::string_view name);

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
  std::string label;
  /// The loudest kLevelStep so far, in dBFS, if the tracker is told the levels.
  std::optional<float> level;
  /// How many sounds the hold has joined.
  int count = 1;

  // The tracker leaves these to whoever knows them.
  std::string stream;
  /// The onset by the wall clock.
  std::optional<UtcTime> began;

  /// This edge of the sound by the wall clock.
  std::optional<UtcTime> time() const {
    return began && offset ? *began + to_duration(*offset - onset) : began;
  }
};

}  // namespace sed
