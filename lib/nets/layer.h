#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>

#include <functional>
#include <memory>
#include <vector>

#include "nets/pass.h"

namespace sed::nets {

/// What flows between layers. A layer always computes as if the stream ended with its input, so the frames
/// after the first `settled` are provisional: they depend on the padding at the newest edge, and the next
/// call computes them again.
struct Frames {
  at::Tensor values;  // [batch][frame][band][channel]
  std::int64_t settled = 0;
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
