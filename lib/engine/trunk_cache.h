#pragma once

#include <span>

#include "engine/graphs.h"
#include "nets/network.h"

namespace sed {

/// The shapes of the input that a trunk's layers keep between hops, which lies end to end in one row for each
/// stream.
class PendingLayout {
 public:
  PendingLayout() = default;
  explicit PendingLayout(std::vector<std::int64_t> numbers) : numbers_(std::move(numbers)) {}

  /// Notes the next slot, which may be undefined.
  void add(const at::Tensor& slot);
  /// The slots, as views of a batch of rows.
  std::vector<at::Tensor> unpack(const at::Tensor& rows) const;
  /// Frames, bands and channels for each slot; -1 frames where it is undefined.
  const std::vector<std::int64_t>& numbers() const { return numbers_; }

 private:
  std::vector<std::int64_t> numbers_;
};

/// What one trunk remembers of one stream: its layers' pending input, and a window of its output.
class TrunkCache {
 public:
  static constexpr std::int64_t kLargestBatch = 256;

  /// Equal for streams that can share a batch.
  const PendingLayout& layout() const { return layout_; }

  struct Advance {
    /// Each stream's frames from its former settled_embedding() on, if they were asked for.
    at::Tensor embedding;
    std::int64_t multiply_adds = 0;
  };

  /// Runs the trunk on each stream's new frames, [stream][frame][band][1], and keeps its output from the
  /// frame `keep_from[stream]` on.
  static Advance advance(const nets::Sequence& trunk, Graphs& graphs, std::span<TrunkCache* const> caches,
                         const at::Tensor& input, std::span<const std::int64_t> keep_from,
                         bool with_embedding);

  /// How many frames of the stream's embedding will not be computed again.
  std::int64_t settled_embedding() const { return settled_embedding_; }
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
  PendingLayout layout_;

  // Positions count the trunk's output frames from the stream's start. `frames_` begins at `origin_`.
  at::Tensor frames_;
  std::int64_t origin_ = 0, begin_ = 0, settled_ = 0, end_ = 0;
  std::int64_t settled_embedding_ = 0;
};

}  // namespace sed
