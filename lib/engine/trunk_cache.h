#pragma once

#include <span>

#include "engine/graphs.h"
#include "nets/network.h"
#include "nets/stream_state.h"

namespace sed {

/// What one trunk remembers of one stream: its layers' pending input, and a window of its output.
class TrunkCache {
 public:
  static constexpr std::int64_t kLargestBatch = 256;

  /// Equal for streams that can share a batch.
  const nets::StreamState::Layout& layout() const { return layout_; }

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
  struct Step;

  static Step run_in_graph(const nets::Sequence& trunk, Graphs& graphs, std::span<TrunkCache* const> caches,
                           const at::Tensor& input, bool with_embedding);
  void store(const nets::Frames& output, std::int64_t item, std::int64_t keep_from, Copies& copies);

  // The pending input: on the CPU in `memory_`, and for a GPU's graphs in `row_`.
  nets::StreamState::Layout layout_;
  nets::StreamState::Memory memory_;
  at::Tensor row_;

  // Positions count the trunk's output frames from the stream's start. `frames_` begins at `origin_`.
  at::Tensor frames_;
  std::int64_t origin_ = 0, begin_ = 0, settled_ = 0, end_ = 0;
  std::int64_t settled_embedding_ = 0;
};

}  // namespace sed
