#include "nets/sliding_layer.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>

#include "nets/stream_state.h"

namespace sed::nets {
namespace {

int span_of(int kernel, int dilation) { return (kernel - 1) * dilation + 1; }

/// Zeros before and after, for a kernel that covers `span`.
std::pair<int, int> padding_of(Padding padding, int span, int stride) {
  switch (padding) {
    case Padding::centred:
      return {span / 2, span / 2};
    case Padding::causal:
      return {span - stride, 0};
    case Padding::tensorflow:
      return {(span - stride) / 2, span - 1 - (span - stride) / 2};
    case Padding::valid:
      break;
  }
  return {0, 0};
}

std::pair<int, int> band_padding_of(const Slide& slide) {
  const Padding padding = slide.padding == Padding::causal ? Padding::centred : slide.padding;
  return padding_of(padding, slide.kernel.bands, slide.stride.bands);
}

}  // namespace

SlidingLayer::SlidingLayer(const Slide& slide, int out_channels, bool use_kernels)
    : slide_(slide), out_channels_(out_channels), use_kernels_(use_kernels) {
  std::tie(frames_before_, frames_after_) =
      padding_of(slide.padding, span_of(slide.kernel.frames, slide.dilation), slide.stride.frames);
  const auto [before, after] = band_padding_of(slide);
  torch_bands_ = use_kernels ? 0 : before;
  bands_before_ = before - torch_bands_;
  bands_after_ = after - torch_bands_;
}

int SlidingLayer::out_bands(const Slide& slide, int bands) {
  const auto [before, after] = band_padding_of(slide);
  return (before + bands + after - slide.kernel.bands + slide.stride.bands) / slide.stride.bands;
}

std::int64_t SlidingLayer::outputs_of(std::int64_t padded_frames) const {
  const int span = span_of(slide_.kernel.frames, slide_.dilation);
  return padded_frames < span ? 0 : (padded_frames - span) / slide_.stride.frames + 1;
}

/// The kept frames (or the zeros before a stream), then `x` with its bands padded, then the zeros after the
/// newest frame.
at::Tensor SlidingLayer::pad(const StreamState* stream, std::size_t slot, const at::Tensor& x,
                             int after) const {
  const std::int64_t before = stream != nullptr ? *stream->frames_in(slot) : frames_before_;
  if (before + after + bands_before_ + bands_after_ == 0) return use_kernels_ ? x.contiguous() : x;
  if (!use_kernels_) {
    const std::int64_t zeros = stream != nullptr ? 0 : before;
    const at::Tensor padded = at::constant_pad_nd(x, {0, 0, bands_before_, bands_after_, zeros, after});
    return stream != nullptr ? at::cat({stream->recall(slot), padded}, 1) : padded;
  }

  // The same in one pass, since on a hop's few frames LibTorch's calls would cost more than the convolution.
  const at::Tensor source = x.contiguous();
  const std::int64_t channels = x.size(3);
  const std::int64_t bands = bands_before_ + x.size(2) + bands_after_;
  const std::int64_t row = x.size(2) * channels;
  at::Tensor padded = empty_floats({x.size(0), before + x.size(1) + after, bands, channels});
  auto* to = padded.mutable_data_ptr<float>();
  const auto* from = source.const_data_ptr<float>();
  for (std::int64_t item = 0; item < x.size(0); ++item) {
    to = stream != nullptr ? std::ranges::copy(stream->recall(slot, item), to).out
                           : std::fill_n(to, before * bands * channels, 0.0F);
    for (std::int64_t frame = 0; frame < x.size(1); ++frame, from += row) {
      to = std::fill_n(to, bands_before_ * channels, 0.0F);
      to = std::copy_n(from, row, to);
      to = std::fill_n(to, bands_after_ * channels, 0.0F);
    }
    to = std::fill_n(to, after * bands * channels, 0.0F);
  }
  return padded;
}

Frames SlidingLayer::forward(Frames input, Pass& pass) const {
  const bool remembers = pass.stream != nullptr && slide_.kernel.frames > 1;
  const std::size_t slot = remembers ? pass.stream->take_slot() : 0;
  const int after = pass.stream != nullptr && pass.stream->more_follows() ? 0 : frames_after_;
  const at::Tensor padded =
      pad(remembers && pass.stream->frames_in(slot) ? pass.stream : nullptr, slot, input.values, after);

  const std::int64_t settled_input = padded.size(1) - after - (input.values.size(1) - input.settled);
  Frames output{.settled = outputs_of(settled_input)};
  if (remembers) pass.stream->keep(slot, padded, output.settled * slide_.stride.frames, settled_input);

  const kernels::Geometry geometry{.batch = padded.size(0),
                                   .frames = padded.size(1),
                                   .bands = padded.size(2) + 2L * torch_bands_,
                                   .channels = padded.size(3),
                                   .kernel_frames = slide_.kernel.frames,
                                   .kernel_bands = slide_.kernel.bands,
                                   .stride_frames = slide_.stride.frames,
                                   .stride_bands = slide_.stride.bands,
                                   .dilation = slide_.dilation};
  const std::int64_t frames = outputs_of(geometry.frames);
  if (frames > 0 && !use_kernels_) {
    output.values = slide_with_torch(padded, torch_bands_, pass);
  } else {
    const std::array<std::int64_t, 4> sizes{geometry.batch, frames, geometry.out_bands(), out_channels_};
    output.values = use_kernels_ ? empty_floats(sizes) : at::empty(sizes, padded.options());
    if (frames > 0)
      slide_with_kernel(padded.const_data_ptr<float>(), geometry, output.values.mutable_data_ptr<float>());
  }
  pass.out.multiply_adds += output.values.numel() * multiply_adds_per_output();
  return output;
}

}  // namespace sed::nets
