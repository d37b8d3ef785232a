#include <ATen/TensorOperators.h>
#include <ATen/ops/avg_pool2d.h>

#include "nets/sliding_layer.h"

namespace sed::nets {
namespace {

class AveragePool final : public SlidingLayer {
 public:
  AveragePool(const Slide& slide, int channels, bool use_kernels)
      : SlidingLayer(slide, channels, use_kernels),
        cells_(slide.kernel.frames * slide.kernel.bands),
        weights_(static_cast<std::size_t>(cells_) * channels, 1.0F / static_cast<float>(cells_)),
        bias_(channels) {}

 private:
  at::Tensor slide_with_torch(const at::Tensor& padded, int band_padding, Pass& /*pass*/) const override {
    const Slide& s = slide();
    return channels_last(at::avg_pool2d(channels_first(padded), {s.kernel.frames, s.kernel.bands},
                                        {s.stride.frames, s.stride.bands}, {0, band_padding}));
  }

  void slide_with_kernel(const float* padded, const kernels::Geometry& geometry,
                         float* output) const override {
    kernels::convolve_depthwise(padded, geometry, weights_.data(), bias_.data(), Activation::none, output);
  }

  std::int64_t multiply_adds_per_output() const override { return cells_; }

  int cells_;
  std::vector<float> weights_;
  std::vector<float> bias_;
};

}  // namespace

void Builder::apply(const Slide& slide) {
  bands_ = SlidingLayer::out_bands(slide, bands_);
  stride_ *= slide.stride.frames;
}

void Builder::average_pool(const Slide& slide) {
  add(std::make_unique<AveragePool>(slide, channels_, weights_->use_kernels()));
  apply(slide);
}

void Builder::norm_pool(Extent size) {
  add_stateless([](const at::Tensor& x, Pass& /*pass*/) { return x.to(at::kFloat).square().square(); });
  average_pool(size);
  add_stateless([cells = size.frames * size.bands](const at::Tensor& mean, Pass& /*pass*/) {
    return (mean * cells).clamp_min(1e-24).sqrt().sqrt();  // a root's gradient at 0 is infinite
  });
}

}  // namespace sed::nets
