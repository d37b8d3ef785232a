#pragma once

#include "nets/building.h"

namespace sed::nets {

/// A layer that slides a kernel along time. All of streaming is here: it pads the stream's two edges, and
/// keeps the input that later output still needs.
class SlidingLayer : public Layer {
 public:
  SlidingLayer(const Slide& slide, int out_channels, bool use_kernels);

  Frames forward(Frames input, Pass& pass) const final;

  static int out_bands(const Slide& slide, int bands);

 protected:
  const Slide& slide() const { return slide_; }

 private:
  /// Slide over padded input, with LibTorch or with our kernels. LibTorch adds `band_padding` on both sides.
  virtual at::Tensor slide_with_torch(const at::Tensor& padded, int band_padding, Pass& pass) const = 0;
  virtual void slide_with_kernel(const float* /*padded*/, const kernels::Geometry& /*geometry*/,
                                 float* /*output*/) const {}
  virtual std::int64_t multiply_adds_per_output() const = 0;

  /// `stream` is null unless its `slot` holds earlier frames.
  at::Tensor pad(const StreamState* stream, std::size_t slot, const at::Tensor& x, int after) const;
  std::int64_t outputs_of(std::int64_t padded_frames) const;

  Slide slide_;
  int out_channels_;
  bool use_kernels_;
  int frames_before_, frames_after_;
  // Equal padding on both sides is left to LibTorch, which needs no copy for it.
  int torch_bands_, bands_before_, bands_after_;
};

}  // namespace sed::nets
