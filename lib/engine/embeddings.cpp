#include "engine/embeddings.h"

#include <cmath>

namespace sed {
namespace {

void take_roots(std::span<float> values, float factor) {
  for (float& value : values) value = std::sqrt(std::max(0.0F, value * factor));
}

}  // namespace

Embeddings::Embeddings(std::span<const Member::Grid> grids) {
  for (const Member::Grid& grid : grids)
    trunks_.push_back(
        {.frame = grid.frame, .stride = grid.frame / grids.front().frame, .frames = {grid.width}});
}

std::int64_t Embeddings::update(std::size_t index, const MemberFrames& fresh) {
  Trunk& trunk = trunks_[index];
  const std::int64_t first = fresh.begin / trunk.frame;
  if (!fresh.values.empty()) {
    trunk.frames.values.resize((first - trunk.first) * trunk.frames.width);
    trunk.frames.values.append_range(fresh.values);
  }
  return first * trunk.stride;
}

void Embeddings::forget_before(std::int64_t frame) {
  for (Trunk& trunk : trunks_) {
    const std::int64_t old = std::min(frame / trunk.stride - trunk.first, trunk.frames.rows() - 1);
    if (old <= 0) continue;
    std::vector<float>& values = trunk.frames.values;
    values.erase(values.begin(), values.begin() + old * trunk.frames.width);
    trunk.first += old;
  }
}

std::int64_t Embeddings::end() const {
  if (std::ranges::any_of(trunks_, [](const Trunk& trunk) { return trunk.frames.rows() == 0; })) return 0;
  return trunks_.front().first + trunks_.front().frames.rows();
}

Matrix Embeddings::instants(std::int64_t first) const {
  const Trunk& trunk = trunks_.front();
  Matrix instants = trunk.frames.part(first - trunk.first, end() - trunk.first);
  take_roots(instants.values, 1);
  return instants;
}

Matrix Embeddings::windows(std::int64_t first, std::int64_t span) const {
  std::int64_t width = 0;
  for (const Trunk& trunk : trunks_) width += trunk.frames.width;
  Matrix windows = Matrix::zeros(end() - first, width);
  for (std::int64_t row = 0; row < windows.rows(); ++row) {
    const std::int64_t last = first + row;
    const std::int64_t count = std::min(span, last + 1);
    for (float* sum = windows[row].data(); const Trunk& trunk : trunks_) {
      for (std::int64_t frame = last + 1 - count; frame <= last; ++frame) {
        // A coarser trunk may lag behind the first.
        const std::span own =
            trunk.frames[std::min(frame / trunk.stride - trunk.first, trunk.frames.rows() - 1)];
        std::transform(own.begin(), own.end(), sum, sum, std::plus());
      }
      sum += trunk.frames.width;
    }
    take_roots(windows[row], 1 / static_cast<float>(count));
  }
  return windows;
}

Matrix Summariser::operator()(const Matrix& windows) const {
  Matrix summaries = whiten_(windows);
  for (std::int64_t row = 0; row < summaries.rows(); ++row) normalise(summaries[row]);
  return summaries;
}

}  // namespace sed
