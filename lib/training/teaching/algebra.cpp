#include "training/teaching/algebra.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/linalg_eigh.h>
#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/linalg_solve.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "engine/linear.h"

namespace sed::training {
namespace {

// Shares of the mean variance that are added to each.
constexpr double kWhiteningShrinkage = 0.5;
constexpr double kRidge = 0.5;

at::Tensor view_of(const Matrix& matrix) {
  return at::from_blob(const_cast<float*>(matrix.values.data()), {matrix.rows(), matrix.width}, at::kFloat);
}

Vector values_of(const at::Tensor& tensor) {
  const at::Tensor floats = tensor.to(at::kFloat).contiguous();
  return {floats.const_data_ptr<float>(), floats.const_data_ptr<float>() + floats.numel()};
}

at::Tensor covariance(const at::Tensor& rows, const at::Tensor& centre) {
  const at::Tensor centred = rows - centre;
  return centred.t().mm(centred).to(at::kDouble) / rows.size(0);
}

}  // namespace

float dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

Vector unit(Vector vector) {
  normalise(vector);
  return vector;
}

void add_scaled(Vector& sum, std::span<const float> vector, double factor) {
  if (sum.empty()) sum.resize(vector.size());
  for (auto [total, value] : std::views::zip(sum, vector)) total += static_cast<float>(factor) * value;
}

Vector mean_of(const Matrix& matrix) {
  return matrix.rows() == 0 ? Vector() : values_of(view_of(matrix).mean(0));
}

Vector products(const Matrix& matrix, std::span<const float> vector) {
  Vector results;
  for (std::int64_t row = 0; row < matrix.rows(); ++row) results.push_back(dot(matrix[row], vector));
  return results;
}

float quantile(Vector values, double share) {
  const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

Matrix fit_whitening(const Matrix& samples, const Matrix& changes, std::span<const std::int64_t> widths,
                     std::int64_t dimensions) {
  const at::Tensor mean = view_of(samples).mean(0);
  const at::Tensor spread = covariance(view_of(samples), mean);
  const at::Tensor scales = spread.diagonal().clone();
  for (const at::Tensor& block : scales.split_with_sizes(widths)) block.fill_((block.sum() + 1e-12).rsqrt());
  dimensions = std::min(dimensions, samples.width);
  // The axes come with the smallest variance first.
  const at::Tensor kept =
      std::get<1>(at::linalg_eigh(spread * scales.outer(scales))).slice(1, -dimensions) * scales.unsqueeze(1);

  const at::Tensor nuisance = covariance(view_of(changes), view_of(changes).mean(0));
  const auto [variances, axes] = at::linalg_eigh(kept.t().mm(nuisance).mm(kept));
  const at::Tensor map = kept.mm(axes) / (variances + kWhiteningShrinkage * variances.mean() + 1e-12).sqrt();
  // A random turn gives every dimension the same spread, which few bits can then hold.
  const at::Tensor turn = std::get<0>(at::linalg_qr(
      at::empty({dimensions, dimensions}, at::kDouble).normal_(0, 1, at::detail::createCPUGenerator(1))));
  const at::Tensor weights = map.mm(turn).t().to(at::kHalf).to(at::kFloat);
  return {samples.width + 1, values_of(at::cat({weights, -weights.mv(mean).unsqueeze(1)}, 1).to(at::kHalf))};
}

Vector fit_discriminant(const Matrix& yes, const Matrix& no) {
  const at::Tensor centre = (view_of(yes).mean(0) + view_of(no).mean(0)) / 2;
  const at::Tensor spread = (covariance(view_of(yes), centre) + covariance(view_of(no), centre)) / 2;
  spread.diagonal().add_(kRidge * spread.diagonal().mean() + 1e-12);
  Vector weights = values_of(at::linalg_solve(spread, (view_of(yes).mean(0) - centre).to(at::kDouble)));
  weights.push_back(-dot(weights, values_of(centre)));
  return weights;
}

}  // namespace sed::training
