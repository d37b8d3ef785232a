#pragma once

#include <memory>
#include <vector>

#include "sed/features.h"

namespace sed {

/// What the members remember of one stream. It lives on the engine's device.
struct StreamMemory;

/// A member's scores from one hop.
struct MemberScores {
  Samples begin = 0;          // where the first frame starts in the stream
  std::vector<float> values;  // [frame][class]; empty while the stream is shorter than a frame
};

/// One stream's share of a batch.
struct Hop {
  Features features;  // all since the last hop
  Samples window = 0;
  Samples wanted_from = 0;  // earlier scores are not needed
  std::shared_ptr<StreamMemory> memory;
  std::vector<MemberScores> scores;  // the result, for each member
};

}  // namespace sed
