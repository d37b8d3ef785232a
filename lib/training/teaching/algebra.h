#pragma once

#include "model/matrix.h"

namespace sed::training {

using Vector = std::vector<float>;

float dot(std::span<const float> a, std::span<const float> b);
Vector unit(Vector vector);
/// sum += factor * vector. An empty sum counts as zeros.
void add_scaled(Vector& sum, std::span<const float> vector, double factor);
/// Empty without any rows.
Vector mean_of(const Matrix& matrix);
/// The dot product of each row with `vector`.
Vector products(const Matrix& matrix, std::span<const float> vector);
/// The value that `share` of them do not exceed.
float quantile(Vector values, double share);

/// An affine map that centres the rows of `samples`, keeps at most `dimensions` of their spread, and evens
/// out the `changes` that rooms and microphones make to them. Each row ends with a bias, and holds
/// half-precision numbers. The columns come in blocks of `widths`, which count alike.
Matrix fit_whitening(const Matrix& samples, const Matrix& changes, std::span<const std::int64_t> widths,
                     std::int64_t dimensions);

/// The weights and the bias of a ridge regression that gives 1 for the rows of `yes` and -1 for those of
/// `no`.
Vector fit_discriminant(const Matrix& yes, const Matrix& no);

}  // namespace sed::training
