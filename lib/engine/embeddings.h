#pragma once

#include "engine/linear.h"
#include "engine/member.h"

namespace sed {

/// The recent embeddings of one stream from several trunks, side by side on the first one's frames.
class Embeddings {
 public:
  /// Each trunk's frame is a multiple of the first one's.
  explicit Embeddings(std::span<const Member::Grid> grids);

  /// Adds frames, in place of any for the same times. Returns the first frame that has changed.
  std::int64_t update(std::size_t trunk, const MemberFrames& fresh);
  void forget_before(std::int64_t frame);
  /// How many frames the stream has by now.
  std::int64_t end() const;

  /// For each frame from `first` on, the square root of the first trunk's embedding.
  Matrix instants(std::int64_t first) const;
  /// For each frame from `first` on, the square root of the mean of the `span` frames that end with it.
  Matrix windows(std::int64_t first, std::int64_t span) const;

 private:
  struct Trunk {
    Samples frame;
    std::int64_t stride;  // in the first trunk's frames
    std::int64_t first = 0;
    Matrix frames;
  };

  std::vector<Trunk> trunks_;
};

/// Turns windows of embeddings into summaries: vectors of length 1, in a space where everyday sounds spread
/// evenly. Two sounds are alike as far as the dot product of their summaries is above 0.
class Summariser {
 public:
  /// Each row of `whitening` ends with a bias.
  explicit Summariser(const Matrix& whitening) : whiten_(Linear::with_bias(whitening)) {}

  Matrix operator()(const Matrix& windows) const;

 private:
  Linear whiten_;
};

}  // namespace sed
