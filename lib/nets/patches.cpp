#include "common/fail.h"
#include "nets/sliding_layer.h"

namespace sed::nets {
namespace {

/// Its input has one band, so that a patch is a run of whole frames.
class Patches final : public SlidingLayer {
 public:
  Patches(const Slide& slide, int channels, std::unique_ptr<Sequence> body)
      : SlidingLayer(slide, channels, false), body_(std::move(body)) {}

 private:
  at::Tensor slide_with_torch(const at::Tensor& padded, int /*band_padding*/, Pass& pass) const override {
    const at::Tensor patches = padded.unfold(1, slide().kernel.frames, slide().stride.frames).movedim(4, 2);
    Pass alone{.training = pass.training};
    const at::Tensor results = body_->forward({patches.flatten(0, 1)}, alone).values;
    pass.out.multiply_adds += alone.out.multiply_adds;
    return results.mean({1, 2}).view({patches.size(0), patches.size(1), 1, -1});
  }

  std::int64_t multiply_adds_per_output() const override { return 0; }

  std::unique_ptr<Sequence> body_;
};

}  // namespace

void Builder::patches(Samples length, Samples hop, const Branch& body) {
  if (length % stride_ != 0 || hop % stride_ != 0 || hop <= 0 || hop > length)
    fail("Patches must lie a multiple of {} s apart, and at most {} s.", to_seconds(stride_),
         to_seconds(length));
  const Slide slide{
      {static_cast<int>(length / stride_)}, {static_cast<int>(hop / stride_)}, Padding::tensorflow};
  auto sequence = std::make_unique<Sequence>();
  Builder inner = *this;
  inner.sequence_ = sequence.get();
  inner.in_branch_ = true;
  inner.reshape(bands_, channels_);
  body(inner);
  flatten();
  channels_ = inner.channels_;
  add(std::make_unique<Patches>(slide, channels_, std::move(sequence)));
  apply(slide);
}

}  // namespace sed::nets
