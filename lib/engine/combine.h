#pragma once

#include <span>

#include "engine/hop.h"
#include "model/manifest.h"
#include "sed/scores.h"

namespace sed {

/// How a member's scores enter the model's.
struct Share {
  Samples frame = 0;
  /// For each of its columns, the model's class and the member's weight in that class.
  std::vector<std::size_t> classes;
  std::vector<float> weights;
  Combining combining = Combining::mean;
};

/// All but its frame, which only the loaded member knows.
Share share_of(const Manifest& manifest, const MemberSpec& member);

/// The rows that a hop puts out.
struct HopRows {
  std::int64_t first = 0, end = 0;
  /// How many frames the stream has by now.
  std::int64_t frames = 0;
};

/// The first frame that this row and later ones depend on.
std::int64_t first_frame_for(const ScoreLayout& layout, std::int64_t row);

/// Combines the members' scores of one hop, and adds its rows to `rows`, with each class at its delay. Each
/// member is interpolated linearly between its frames' centres, a class takes the weighted mean of its
/// members, the other kinds of member raise or lower that, and dips are bridged.
void append_rows(const ScoreLayout& layout, std::span<const Share> shares,
                 std::span<const MemberFrames> members, HopRows range, Scores& rows);

}  // namespace sed
