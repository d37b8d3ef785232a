#pragma once

#include "metrics/annotations.h"
#include "training/data/audio_file.h"

namespace sed::training {

/// One clip to learn from.
struct Example {
  Audio audio;
  /// The same before the microphone spoilt it, for a teacher. Empty: `audio` is all there is.
  Audio clean;
  /// A clip that only has tags holds one event over its whole length for each.
  metrics::ClipEvents events;
  /// Where a class is neither present nor absent.
  metrics::ClipEvents unsure;
};

/// An endless, seeded series of examples. Any thread may ask for any of them.
class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Exactly `length` long.
  virtual Example example(std::uint64_t seed, std::int64_t index, Samples length) const = 0;
  /// After how many examples it has shown all that it holds; 0: never.
  virtual std::int64_t size(Samples length) const = 0;
};

}  // namespace sed::training
