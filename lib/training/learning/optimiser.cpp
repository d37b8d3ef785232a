#include "training/learning/optimiser.h"

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/zeros_like.h>

namespace sed::training {
namespace {

constexpr double kMeanMemory = 0.9;
constexpr double kSquareMemory = 0.999;
constexpr double kMuonMemory = 0.95;
constexpr std::int64_t kSmallestMuonSide = 32;

/// Pushes all singular values towards 1, by Keller Jordan's Newton-Schulz iteration. The result is scaled to
/// the size of an Adam update, so that the two share a rate.
at::Tensor orthogonalise(const at::Tensor& update, at::ScalarType precision) {
  const at::Tensor matrix = update.flatten(1);
  const bool tall = matrix.size(0) > matrix.size(1);
  at::Tensor x = ((tall ? matrix.t() : matrix) / (matrix.norm() + 1e-12)).to(precision).contiguous();
  for (int i = 0; i < 5; ++i) {
    const at::Tensor gram = x.mm(x.t());
    x = at::addmm(x, at::addmm(gram, gram, gram, -4.7750, 2.0315), x, 3.4445);
  }
  return (tall ? x.t() : x).to(at::kFloat).reshape(update.sizes()) * (0.2 * std::sqrt(x.size(1)));
}

}  // namespace

Optimiser::Optimiser(const nets::Tensors& weights, const TrainingSettings& settings,
                     const nets::Tensors& saved)
    : bfloat16_(settings.bfloat16) {
  for (const auto& entry : weights) {
    const at::Tensor& value = entry.second;
    if (!value.requires_grad()) continue;
    const auto moment = [&](const std::string& key) {
      const auto found = saved.find(key);
      const at::Tensor& tensor = moments_[key] = at::zeros_like(value);
      return found != saved.end() ? tensor.copy_(found->second) : tensor;
    };
    const bool muon =
        settings.muon && std::min(value.size(0), value.numel() / value.size(0)) >= kSmallestMuonSide;
    parameters_.push_back({value, moment("mean/" + entry.first),
                           muon ? at::Tensor() : moment("square/" + entry.first),
                           value.dim() > 1 ? settings.weight_decay : 0});
  }
}

void Optimiser::apply(std::int64_t step, double rate) {
  const at::NoGradGuard no_gradients;
  const auto count = static_cast<double>(step + 1);
  for (Parameter& p : parameters_) {
    const at::Tensor gradient = std::exchange(p.value.mutable_grad(), {});
    if (!gradient.defined()) continue;
    if (p.decay > 0) p.value.mul_(1 - rate * p.decay);
    if (p.square.defined()) {
      p.mean.lerp_(gradient, 1 - kMeanMemory);
      p.square.mul_(kSquareMemory).addcmul_(gradient, gradient, 1 - kSquareMemory);
      const at::Tensor spread = (p.square / (1 - std::pow(kSquareMemory, count))).sqrt_().add_(1e-8);
      p.value.addcdiv_(p.mean, spread, -rate / (1 - std::pow(kMeanMemory, count)));
    } else {
      p.mean.lerp_(gradient, 1 - kMuonMemory);
      p.value.add_(orthogonalise(gradient.lerp(p.mean, kMuonMemory), bfloat16_ ? at::kBFloat16 : at::kFloat),
                   -rate);
    }
  }
}

}  // namespace sed::training
