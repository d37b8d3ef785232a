// ViT-Tiny under a GRU, and as PaSST-Tiny. They see the whole window, so they are all head.

#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {

void vit_tiny(Builder& net, int stride, bool patchout) {
  constexpr int kWidth = 192;
  constexpr int kPatch = 16;
  constexpr int kFramesInTenSeconds = 1000;
  net.input("f64");
  net.floor_below_peak(120);
  net.pad_to(kPatch);
  net.flatten();
  net.batch_norm("input_norm");
  net.reshape(net.channels(), 1);
  net.convolution("patch_embed.proj",
                  {.channels = kWidth, .slide = {{kPatch, kPatch}, {stride, stride}, Padding::valid}});
  net.positions("time_positions", Axis::frames, (kFramesInTenSeconds - kPatch) / stride + 1);
  net.positions("band_positions", Axis::bands, net.bands());
  if (patchout) {
    net.patchout(Axis::frames, 0.4);
    net.patchout(Axis::bands, 0.2);
  }
  for (int i = 0; i < 12; ++i) {
    const std::string name = std::format("blocks.{}", i);
    net.residual([&](Builder& body) {
      body.layer_norm(name + ".norm1", 1e-6);
      body.linear(name + ".attn.qkv", 3 * kWidth);
      body.attention(3);
      body.linear(name + ".attn.proj", kWidth);
    });
    net.residual([&](Builder& body) {
      body.layer_norm(name + ".norm2", 1e-6);
      body.linear(name + ".mlp.fc1", 4 * kWidth, Activation::gelu);
      body.linear(name + ".mlp.fc2", kWidth);
    });
  }
  net.layer_norm("norm", 1e-6);
}

void vit_gru(Builder& net, const Table& /*options*/) {
  vit_tiny(net, 16, false);
  net.reduce(Axis::bands, {Statistic::mean});
  net.repeat_frames(4);
  net.bidirectional_gru("gru", 128, 1);
  net.classifier();
}

void passt(Builder& net, const Table& /*options*/) {
  vit_tiny(net, 10, true);
  net.reduce(Axis::bands, {Statistic::mean});
  net.reduce(Axis::frames, {Statistic::mean});
  net.layer_norm("output_norm", 1e-5);
  net.classifier({.pooling = Pooling::mean, .clip_level = true});
}

}  // namespace sed::nets
