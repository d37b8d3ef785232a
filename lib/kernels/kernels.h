#pragma once

// The CPU's inner loops. Highway compiles each for several instruction sets and picks one at run time.

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sed::kernels {

using Index = std::int64_t;

/// `leaky_relu` has a slope of 0.1; `gelu` is the exact one.
enum class Activation { none, relu, relu6, leaky_relu, sigmoid, silu, gelu };

/// The weights and bias of y = xW + b, in panels of kPanel columns that a kernel reads front to back.
class PackedMatrix {
 public:
  static constexpr Index kPanel = 16;

  /// `weights` is [columns][depth], as LibTorch keeps a linear layer. `bias` may be null.
  PackedMatrix(const float* weights, const float* bias, Index columns, Index depth);

  Index columns() const { return columns_; }
  Index depth() const { return depth_; }
  /// [panel][1 + depth][kPanel], each panel's bias first.
  const float* data() const { return data_.get(); }

 private:
  Index columns_;
  Index depth_;
  hwy::AlignedFreeUniquePtr<float[]> data_;  // NOLINT(modernize-avoid-c-arrays)
};

/// The same in 16-bit integers, for inputs from 0 to 6, which it rounds to 13 bits. Where a processor
/// multiplies pairs of those in one instruction, the product is up to twice as fast.
struct IntegerMatrix {
  static constexpr float kLargestInput = 6;
  static constexpr float kInputSteps = 8191;

  static bool pays_off(Index columns, Index depth);
  IntegerMatrix(const float* weights, const float* bias, Index columns, Index depth);

  /// What a unit of each column's sum is worth.
  std::vector<float> scales;
  std::vector<float> bias;
  /// Each of its values is the bits of two weights, half the depth apart. Making it fills `scales`.
  PackedMatrix pairs;
};

/// `input` is [rows][depth].
void multiply(const float* input, Index rows, const IntegerMatrix& weights, Activation activation,
              float* output);

/// How a kernel slides over an already padded input of [batch][frames][bands][channels].
struct Geometry {
  Index batch = 1, frames = 1, bands = 1, channels = 1;
  Index kernel_frames = 1, kernel_bands = 1;
  Index stride_frames = 1, stride_bands = 1;
  Index dilation = 1;  // in time

  Index out_frames() const { return (frames - (kernel_frames - 1) * dilation - 1) / stride_frames + 1; }
  Index out_bands() const { return (bands - kernel_bands) / stride_bands + 1; }
};

/// The depth of `weights` runs over [kernel frame][kernel band][channel].
void convolve(const float* input, const Geometry& geometry, const PackedMatrix& weights,
              Activation activation, float* output);

/// `weights` is [kernel frame][kernel band][channel].
void convolve_depthwise(const float* input, const Geometry& geometry, const float* weights, const float* bias,
                        Activation activation, float* output);

/// One direction of a GRU layer over a batch. Strides count floats, and are negative to run backwards.
struct Recurrence {
  Index steps;
  /// For each item of the batch, the input's share of the reset, update and candidate gates.
  std::span<const float* const> projections;
  Index projection_offset, projection_step_stride;
  Index silent_steps;  // how many first steps write no output
  float* output;
  Index output_batch_stride, output_step_stride;
};

/// `weights` maps the state to the three gates; the state's size is a multiple of kPanel.
void run_gru(const Recurrence& recurrence, const PackedMatrix& weights);

/// value = clamp(scale * ln(value + offset), least, most)
struct LogScale {
  float scale, offset, least, most;
};
void take_logarithm(std::span<float> values, const LogScale& log);

}  // namespace sed::kernels
