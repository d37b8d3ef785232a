// Convolutions, linear layers and batch normalisation.

#include <ATen/TensorOperators.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/linear.h>

#include "nets/sliding_layer.h"

namespace sed::nets {
namespace {

constexpr std::int64_t kFewestChannelsIn8Bits = 32;

struct BatchNorm {
  at::Tensor weight, bias, mean, variance;
  double epsilon;

  BatchNorm(Weights& weights, const std::string& name, int channels, double epsilon)
      : weight(weights.get(name + ".weight", {channels}, Start::ones)),
        bias(weights.get(name + ".bias", {channels}, Start::zeros)),
        mean(weights.get(name + ".running_mean", {channels}, Start::mean_statistic)),
        variance(weights.get(name + ".running_var", {channels}, Start::variance_statistic)),
        epsilon(epsilon) {}

  at::Tensor operator()(const at::Tensor& x, const Pass& pass) const {
    const at::Tensor cells = x.reshape({-1, x.size(3)});
    return at::batch_norm(cells, weight, bias, mean, variance, pass.training != nullptr, 0.1, epsilon, true)
        .view_as(x);
  }

  /// Once frozen, it is x * factor() + offset().
  at::Tensor factor() const { return weight * (variance.clamp_min(0) + epsilon).rsqrt(); }
  at::Tensor offset() const { return bias - mean * factor(); }
};

class ConvolutionLayer final : public SlidingLayer {
 public:
  ConvolutionLayer(Weights& weights, const std::string& name, const Convolution& spec, int bands, int inputs,
                   Arithmetic arithmetic)
      : SlidingLayer(spec.slide, spec.channels > 0 ? spec.channels : inputs, weights.use_kernels()),
        activation_(spec.activation),
        depthwise_(spec.channels == 0),
        frozen_(!weights.trainable()) {
    const int outputs = depthwise_ ? inputs : spec.channels;
    const Extent kernel = spec.slide.kernel;
    weight_ = weights.get(name + ".weight", {outputs, depthwise_ ? 1 : inputs, kernel.frames, kernel.bands},
                          Start::uniform);
    depth_ = weight_.numel() / outputs;
    if (spec.bias) bias_ = weights.get(name + ".bias", {outputs}, Start::uniform, depth_);
    if (!spec.norm.empty()) norm_.emplace(weights, spec.norm, outputs, spec.norm_epsilon);
    if (frozen_) fold_norm();
    if (weights.use_kernels()) {
      pack(out_bands(spec.slide, bands), arithmetic);
    } else if (frozen_) {
      weight_ = weight_.to(weights.precision(), false, false, at::MemoryFormat::ChannelsLast);
      bias_ = bias_.to(weights.precision());
    }
  }

 private:
  void fold_norm() {
    if (!bias_.defined()) bias_ = weight_.new_zeros({weight_.size(0)});
    if (!norm_) return;
    weight_ = weight_ * norm_->factor().view({-1, 1, 1, 1});
    bias_ = bias_ * norm_->factor() + norm_->offset();
    norm_.reset();
  }

  void pack(int bands, Arithmetic arithmetic) {
    if (depthwise_) {
      weight_ = weight_.permute({2, 3, 1, 0}).contiguous();
      return;
    }
    // A trunk's first layers have few channels, and the quiet bands of a frame would lose too much in 8 bits.
    if (weight_.size(1) < kFewestChannelsIn8Bits) arithmetic = std::min(arithmetic, Arithmetic::bits16);
    const at::Tensor rows = channels_last(weight_).contiguous();
    const auto* values = rows.const_data_ptr<float>();
    const auto* bias = bias_.const_data_ptr<float>();
    // Winograd's method would multiply the rounding errors of integers.
    if (arithmetic == Arithmetic::floats && slide().kernel.bands == 3 && slide().stride.bands == 1 &&
        kernels::WinogradKernel::pays_off(rows.size(3), rows.size(0), bands)) {
      winograd_.emplace(values, bias, rows.size(0), rows.size(1), rows.size(3));
    } else {
      packed_.emplace(values, bias, rows.size(0), depth_,
                      rows.size(3) % 4 == 0 ? arithmetic : Arithmetic::floats);
    }
    weight_.reset();
  }

  at::Tensor slide_with_torch(const at::Tensor& padded, int band_padding, Pass& pass) const override {
    const at::ScalarType type =
        pass.training != nullptr && !frozen_ ? pass.training->precision : weight_.scalar_type();
    const at::Tensor x = padded.to(type);
    const at::Tensor bias = bias_.defined() ? bias_.to(type) : bias_;
    const Slide& s = slide();
    const bool pointwise = !depthwise_ && depth_ == x.size(3) && s.stride.frames == 1 && s.stride.bands == 1;
    const at::Tensor y =
        pointwise ? at::linear(x, weight_.flatten(1).to(type), bias)
                  : channels_last(at::conv2d(
                        channels_first(x), weight_.to(type, false, false, at::MemoryFormat::ChannelsLast),
                        bias, {s.stride.frames, s.stride.bands}, at::IntArrayRef{0, band_padding},
                        {s.dilation, 1}, depthwise_ ? x.size(3) : 1));
    return activate(norm_ ? (*norm_)(y, pass) : y, activation_);
  }

  void slide_with_kernel(const float* padded, const kernels::Geometry& geometry,
                         float* output) const override {
    if (packed_) {
      kernels::convolve(padded, geometry, *packed_, activation_, output);
    } else if (winograd_) {
      kernels::convolve(padded, geometry, *winograd_, activation_, output);
    } else {
      kernels::convolve_depthwise(padded, geometry, weight_.const_data_ptr<float>(),
                                  bias_.const_data_ptr<float>(), activation_, output);
    }
  }

  std::int64_t multiply_adds_per_output() const override { return depth_; }

  Activation activation_;
  bool depthwise_;
  bool frozen_;
  std::int64_t depth_ = 0;
  at::Tensor weight_, bias_;
  std::optional<BatchNorm> norm_;
  std::optional<kernels::PackedMatrix> packed_;
  std::optional<kernels::WinogradKernel> winograd_;
};

}  // namespace

void Builder::convolution(const std::string& name, const Convolution& spec) {
  add(std::make_unique<ConvolutionLayer>(*weights_, name, spec, bands_, channels_, arithmetic()));
  apply(spec.slide);
  if (spec.channels > 0) channels_ = spec.channels;
}

void Builder::linear(const std::string& name, int channels, Activation activation, bool bias) {
  convolution(name, {.channels = channels, .bias = bias, .activation = activation});
}

void Builder::batch_norm(const std::string& name, double epsilon) {
  const BatchNorm norm(*weights_, name, channels_, epsilon);
  if (weights_->trainable()) return add_stateless(norm);
  affine(norm.factor(), norm.offset());
}

}  // namespace sed::nets
