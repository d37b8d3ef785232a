#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "sed/features.h"

namespace sed {

/// Consecutive frames of one width, from a member.
struct MemberFrames {
  Samples begin = 0;          // where the first starts in the stream
  std::vector<float> values;  // [frame][column]; empty while the stream is shorter than a frame
};

/// One stream's share of a batch. It is kept from one hop to the next.
struct Hop {
  const FrontEnds* front_ends = nullptr;
  Features features;  // all since the last hop
  Samples window = 0;
  Samples wanted_from = 0;  // earlier scores are not needed
  bool recorded = false;    // whether a GPU is to make graphs of its steps

  // For each member.
  /// What it remembers of the stream. Null at the first hop.
  std::vector<std::shared_ptr<void>> memories;
  std::vector<MemberFrames> scores;
  /// The new frames of a trunk that is shared. They replace any that were given for those times before.
  std::vector<MemberFrames> embeddings;

  const std::vector<float>& frames_of(const FrontEnd* front_end) const {
    return features.frames[std::ranges::find(*front_ends, front_end) - front_ends->begin()];
  }
};

}  // namespace sed
