#pragma once

// The CPU's inner loops. Highway compiles each for several instruction sets and picks one at run time.

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

namespace sed::kernels {

using Index = std::int64_t;

template <typename T>
using Aligned = hwy::AlignedFreeUniquePtr<T[]>;  // NOLINT(modernize-avoid-c-arrays)

/// Memory that is aligned for vectors, and not cleared.
template <typename T>
Aligned<T> allocate(Index count) {
  Aligned<T> memory = hwy::AllocateAligned<T>(count);
  if (!memory) throw std::bad_alloc();
  return memory;
}

/// `leaky_relu` has a slope of 0.1; `gelu` is the exact one.
enum class Activation { none, relu, relu6, leaky_relu, sigmoid, silu, gelu };

/// In integers, each column of weights and the input of each output frame are scaled and rounded. 16 bits are
/// about as exact as half precision, and up to twice as fast as floats; 8 bits halve the time again.
enum class Arithmetic { floats, bits16, bits8 };

/// How many values lie in the place of one float.
constexpr Index packing_of(Arithmetic arithmetic) { return Index{1} << static_cast<int>(arithmetic); }

/// The weights and bias of y = xW + b, in panels of kPanel columns that a kernel reads front to back.
class PackedMatrix {
 public:
  static constexpr Index kPanel = 16;
  /// In 16 bits, input is scaled to this length, and columns of weights to at most twice that. So no dot
  /// product can overflow 32 bits.
  static constexpr float kRowNorm = 32000;

  /// `weights` is [columns][depth], as LibTorch keeps a linear layer. `bias` may be null. It takes no fewer
  /// bits than are allowed, and only those by which this processor gains.
  PackedMatrix(const float* weights, const float* bias, Index columns, Index depth,
               Arithmetic allowed = Arithmetic::floats);

  Index columns() const { return columns_; }
  Index depth() const { return depth_; }
  Arithmetic arithmetic() const { return arithmetic_; }

  /// The column's place in its panel's first line. The lines lie kPanel apart, after three more: the bias,
  /// what a unit of each column's integers is worth, and their sum.
  const float* weights(Index column) const { return data_.get() + place_of(column); }
  static constexpr Index kBias = -3 * kPanel, kUnit = -2 * kPanel, kSum = -kPanel;

 private:
  Index place_of(Index column) const {
    return (column / kPanel * (3 + lines_) + 3) * kPanel + column % kPanel;
  }

  Index columns_;
  Index depth_;
  Arithmetic arithmetic_;
  Index lines_;
  Aligned<float> data_;
};

/// How a kernel slides over an already padded input of [batch][frames][bands][channels].
struct Geometry {
  Index batch = 1, frames = 1, bands = 1, channels = 1;
  Index kernel_frames = 1, kernel_bands = 1;
  Index stride_frames = 1, stride_bands = 1;
  Index dilation = 1;  // in time

  Index out_frames() const { return (frames - (kernel_frames - 1) * dilation - 1) / stride_frames + 1; }
  Index out_bands() const { return (bands - kernel_bands) / stride_bands + 1; }
};

/// The depth of `weights` runs over [kernel frame][kernel band][channel]. In integers, the channels are a
/// multiple of 4.
void convolve(const float* input, const Geometry& geometry, const PackedMatrix& weights,
              Activation activation, float* output);

/// The weights of a kernel of three bands and a stride of one band, recast so that kBands bands of output
/// take kPoints products: half the work.
struct WinogradKernel {
  static constexpr Index kBands = 4, kPoints = 6;

  static bool pays_off(Index channels, Index columns, Index out_bands);
  /// `weights` is [column][kernel frame][3][channel].
  WinogradKernel(const float* weights, const float* bias, Index columns, Index kernel_frames, Index channels);

  std::vector<PackedMatrix> points;
};

void convolve(const float* input, const Geometry& geometry, const WinogradKernel& weights,
              Activation activation, float* output);

/// `weights` is [kernel frame][kernel band][channel].
void convolve_depthwise(const float* input, const Geometry& geometry, const float* weights, const float* bias,
                        Activation activation, float* output);

/// One direction of a GRU layer over a batch. Strides count floats, and are negative to run backwards.
struct Recurrence {
  Index steps;
  /// For each item of the batch, the input's share of the reset, update and candidate gates.
  std::span<const float* const> projections;
  Index projection_offset = 0, projection_step_stride;
  Index silent_steps = 0;  // how many first steps write no output
  float* output;
  Index output_batch_stride, output_step_stride;
  /// The state before the first step; zeros if null.
  const float* start = nullptr;
  Index start_batch_stride = 0;
};

/// `weights` maps the state to the three gates, in 16 bits or floats; the state's size is a multiple of
/// kPanel.
void run_gru(const Recurrence& recurrence, const PackedMatrix& weights);

void activate(const float* input, Index count, Activation activation, float* output);

}  // namespace sed::kernels
