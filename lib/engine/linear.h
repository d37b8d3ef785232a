#pragma once

#include <memory>

#include "model/matrix.h"

namespace sed {

namespace kernels {
class PackedMatrix;
}  // namespace kernels

/// The dot products of rows of input with each row of a fixed matrix, on the CPU.
class Linear {
 public:
  Linear() = default;
  explicit Linear(const Matrix& weights);
  /// Each row of `weights` ends with a bias.
  static Linear with_bias(const Matrix& weights);

  /// Gives [row of input][row of weights].
  Matrix operator()(const Matrix& input) const;

 private:
  std::shared_ptr<const kernels::PackedMatrix> packed_;  // null without any weights
};

/// Scales it to a length of 1, unless it is 0.
void normalise(std::span<float> vector);

}  // namespace sed
