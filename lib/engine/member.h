#pragma once

#include <functional>
#include <span>

#include "engine/hop.h"

namespace sed {

using Hops = std::span<Hop* const>;

/// One of the parts of a model whose scores are combined. Several threads may score with it at once.
class Member {
 public:
  /// The length and the width of a kind of frame.
  struct Grid {
    Samples frame = 0;
    int width = 0;
  };
  struct Shape {
    FrontEnds front_ends;
    /// It has a column for each of the member's labels in the manifest.
    Grid scores;
    /// It gives one score for its whole window.
    bool clip_level = false;
    /// What later members may read of its trunk; of width 0 if there is nothing.
    Grid embedding;
  };
  struct Work {
    std::int64_t multiply_adds = 0;
    /// Waits for a device, and fills in the hops. The earlier members' have been called by then.
    std::function<void()> finish;
  };

  Member() = default;
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  virtual ~Member() = default;

  virtual Shape shape() const = 0;
  /// Begins to score a batch. `index` is this member's place in each hop.
  virtual Work start(Hops hops, std::size_t index) const = 0;
};

}  // namespace sed
