#include "engine/linear.h"

#include <cmath>
#include <numeric>

#include "kernels/kernels.h"

namespace sed {

Linear::Linear(const Matrix& weights) {
  if (weights.rows() > 0)
    packed_ = std::make_shared<kernels::PackedMatrix>(weights.values.data(), nullptr, weights.rows(),
                                                      weights.width);
}

Linear Linear::with_bias(const Matrix& weights) {
  Matrix factors;
  std::vector<float> bias;
  for (std::int64_t row = 0; row < weights.rows(); ++row) {
    factors.add(weights[row].first(weights.width - 1));
    bias.push_back(weights[row].back());
  }
  Linear linear;
  if (!bias.empty())
    linear.packed_ = std::make_shared<kernels::PackedMatrix>(factors.values.data(), bias.data(),
                                                             factors.rows(), factors.width);
  return linear;
}

Matrix Linear::operator()(const Matrix& input) const {
  if (!packed_) return {};
  Matrix output = Matrix::zeros(input.rows(), packed_->columns());
  if (input.rows() > 0) {
    kernels::convolve(input.values.data(), {.frames = input.rows(), .channels = input.width}, *packed_,
                      kernels::Activation::none, output.values.data());
  }
  return output;
}

void normalise(std::span<float> vector) {
  const float length = std::sqrt(std::transform_reduce(vector.begin(), vector.end(), vector.begin(), 0.0F));
  if (length == 0) return;
  for (const float factor = 1 / length; float& value : vector) value *= factor;
}

}  // namespace sed
