#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <functional>
#include <memory>
#include <vector>

#include "sed/samples.h"

namespace sed::nets {

/// What flows between layers. A layer always computes as if the stream ended with its input, so the frames
/// after the first `settled` are provisional: they depend on the padding at the newest edge, and the next
/// call computes them again.
struct Frames {
  at::Tensor values;  // [batch][frame][band][channel]
  std::int64_t settled = 0;
};

/// What only a training step needs.
struct Practice {
  at::Generator generator;
  at::ScalarType precision = at::kFloat;
  /// If not 0, a GRU's backward direction starts afresh this often, as it does at a live window's newest
  /// edge.
  Samples horizon = 0;
};

/// One call of a network.
struct Pass {
  /// The input that each layer of a trunk has kept from the last call, in the order in which they ask for it.
  /// Null for a whole clip.
  std::vector<at::Tensor>* pending = nullptr;
  /// The input is not the newest, so no provisional frame is wanted.
  bool more_follows = false;
  const Practice* practice = nullptr;
  /// The caller needs no scores before this position in the window...
  Samples wanted_from = 0;
  /// ...and the scores begin at this one.
  Samples skipped = 0;
  bool wants_clip_scores = false;
  at::Tensor clip_scores;  // [batch][class]
  at::Tensor embedding;    // [batch][frame][1][channel]
  std::int64_t multiply_adds = 0;

  std::size_t next_slot = 0;
  /// The next layer's place in `pending`; undefined at the start of a stream.
  std::size_t take_slot() {
    if (next_slot == pending->size()) pending->emplace_back();
    return next_slot++;
  }
};

class Layer {
 public:
  Layer() = default;
  Layer(const Layer&) = delete;
  Layer& operator=(const Layer&) = delete;
  virtual ~Layer() = default;

  virtual Frames forward(Frames input, Pass& pass) const = 0;
  /// forward() on a batch whose parts lie apart, as streams' windows do. A layer that can read them in place
  /// saves the copy.
  virtual Frames forward_parts(at::TensorList parts, Pass& pass) const {
    return forward({parts.size() == 1 ? parts.front() : at::cat(parts)}, pass);
  }
};

class Sequence final : public Layer {
 public:
  void add(std::unique_ptr<Layer> layer) { layers_.push_back(std::move(layer)); }
  bool empty() const { return layers_.empty(); }

  Frames forward(Frames input, Pass& pass) const override {
    for (const auto& layer : layers_) input = layer->forward(std::move(input), pass);
    return input;
  }

  Frames forward_parts(at::TensorList parts, Pass& pass) const override {
    if (empty()) return Layer::forward_parts(parts, pass);
    Frames frames = layers_.front()->forward_parts(parts, pass);
    for (std::size_t i = 1; i < layers_.size(); ++i) frames = layers_[i]->forward(std::move(frames), pass);
    return frames;
  }

 private:
  std::vector<std::unique_ptr<Layer>> layers_;
};

/// A layer that needs no state: it treats each frame alone, or it belongs to a head.
class Stateless final : public Layer {
 public:
  using Function = std::function<at::Tensor(const at::Tensor&, Pass&)>;
  explicit Stateless(Function function) : function_(std::move(function)) {}

  Frames forward(Frames input, Pass& pass) const override {
    return {function_(input.values, pass), input.settled};
  }

 private:
  Function function_;
};

}  // namespace sed::nets
