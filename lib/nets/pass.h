#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include "sed/samples.h"

namespace sed::nets {

class StreamState;

/// What only a training step needs.
struct TrainingMode {
  at::Generator generator;
  at::ScalarType precision = at::kFloat;
  /// If not 0, a GRU's backward direction starts afresh this often, as it does at a live window's newest
  /// edge.
  Samples horizon = 0;
};

/// What a network gives besides its frames of scores.
struct SideOutputs {
  /// Where in the window the scores begin.
  Samples skipped = 0;
  at::Tensor clip_scores;  // [batch][class]
  at::Tensor embedding;    // [batch][frame][1][channel]
  /// How many frames of the embedding have been settled, in all calls with this pass.
  std::int64_t settled_embedding = 0;
  std::int64_t multiply_adds = 0;
};

/// One call of a network.
struct Pass {
  /// Null for a whole clip.
  StreamState* stream = nullptr;
  const TrainingMode* training = nullptr;
  /// The caller needs no scores before this position in the window.
  Samples wanted_from = 0;
  bool wants_clip_scores = false;
  SideOutputs out;
};

}  // namespace sed::nets
