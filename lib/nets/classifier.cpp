#include <ATen/TensorOperators.h>

#include "nets/building.h"
#include "nets/network.h"

namespace sed::nets {
namespace {

constexpr double kTiny = 1e-7;

class ClassifierLayer final : public Layer {
 public:
  ClassifierLayer(const Classifier& spec, int classes) : spec_(spec), classes_(classes) {}

  Sequence scores;
  Sequence attention;

  Frames forward(Frames input, Pass& pass) const override {
    const at::Tensor frames = per_subframe(scores.forward(input, pass));
    if (pass.wants_clip_scores || spec_.clip_level) {
      const at::Tensor weights = weights_of(frames, input, pass);
      pass.out.clip_scores = ((frames * weights).sum(1) / weights.sum(1)).squeeze(1);
    }
    return {spec_.clip_level ? pass.out.clip_scores.view({-1, 1, 1, classes_}) : frames};
  }

 private:
  at::Tensor per_subframe(const Frames& frames) const {
    const at::Tensor& x = frames.values;
    return x.reshape({x.size(0), x.size(1) * spec_.subframes, 1, classes_});
  }

  at::Tensor weights_of(const at::Tensor& frames, const Frames& input, Pass& pass) const {
    if (spec_.pooling == Pooling::mean) return frames.new_ones(frames.sizes());
    if (spec_.pooling == Pooling::linear_softmax) return frames.clamp_min(kTiny);
    // Over classes, not over time, as in the DCASE baseline.
    return per_subframe(attention.forward(input, pass)).softmax(3, at::kFloat).clamp_min(kTiny);
  }

  Classifier spec_;
  int classes_;
};

}  // namespace

void Builder::classifier(const Classifier& spec) {
  start_head();
  auto layer = std::make_unique<ClassifierLayer>(spec, classes_);
  const auto add_linear = [&](Sequence& sequence, const std::string& name, Activation activation) {
    Builder part = *this;
    part.sequence_ = &sequence;
    part.linear(name, classes_ * spec.subframes, activation);
  };
  add_linear(layer->scores, "scores", Activation::sigmoid);
  if (spec.pooling == Pooling::attention) add_linear(layer->attention, "attention", Activation::none);
  add(std::move(layer));
  channels_ = classes_;
  stride_ /= spec.subframes;
  network_->clip_level_ = spec.clip_level;
}

}  // namespace sed::nets
