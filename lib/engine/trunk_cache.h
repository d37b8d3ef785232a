#pragma once

#include <span>

#include "engine/graphs.h"
#include "nets/network.h"

namespace sed {

/// What one trunk remembers of one stream: its layers' pending input, and a window of its output.
class TrunkCache {
 public:
  static constexpr std::int64_t kLargestBatch = 256;

  /// Equal for streams that can share a batch.
  const std::vector<std::int64_t>& layout() const { return layout_; }

  /// Runs the trunk on each stream's new frames, [stream][frame][band][1], and keeps its output from the
  /// frame `keep_from[stream]` on. Returns the multiply-adds.
  static std::int64_t advance(const nets::Sequence& trunk, Graphs& graphs,
                              std::span<TrunkCache* const> caches, const at::Tensor& input,
                              std::span<const std::int64_t> keep_from);

  /// How many frames the window holds, provisional ones included.
  std::int64_t size() const { return end_ - begin_; }
  /// [1][frame][band][channel]
  at::Tensor window() const { return frames_.narrow(1, begin_ - origin_, size()); }

 private:
  class Copies;

  void store(const nets::Frames& output, std::int64_t item, std::int64_t keep_from, Copies& copies);

  // All pending input lies in one row, so that a batch is gathered and scattered with one call for each
  // stream.
  at::Tensor pending_;
  std::vector<std::int64_t>
      layout_;  // frames, bands and channels for each slot; -1 frames where it is undefined

  // Positions count the trunk's output frames from the stream's start. `frames_` begins at `origin_`.
  at::Tensor frames_;
  std::int64_t origin_ = 0, begin_ = 0, settled_ = 0, end_ = 0;
};

}  // namespace sed
