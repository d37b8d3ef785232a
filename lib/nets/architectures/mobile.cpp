// EfficientNet-B0 and MobileNetV2 as clip taggers, with their tensors named as in timm. They are all head.

#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

struct Stage {
  int expansion, channels, repeats, stride, kernel;
};

struct Family {
  Activation activation;
  bool squeeze_excite;
};

void normed(Builder& net, const std::string& name, const std::string& norm, Convolution spec) {
  spec.bias = false;
  spec.norm = norm;
  net.convolution(name, spec);
}

void inverted_bottleneck(Builder& net, const std::string& name, const Stage& stage, int stride,
                         Family family) {
  const int inputs = net.channels();
  const bool expands = stage.expansion > 1;
  auto next_norm = [&name, i = 0]() mutable { return std::format("{}.bn{}", name, ++i); };
  if (expands) {
    normed(net, name + ".conv_pw", next_norm(),
           {.channels = inputs * stage.expansion, .activation = family.activation});
  }
  normed(net, name + ".conv_dw", next_norm(),
         {.slide = {{stage.kernel, stage.kernel}, {stride, stride}}, .activation = family.activation});
  if (family.squeeze_excite) {
    net.gate([&](Builder& gate) {
      gate.reduce(Axis::frames, {Statistic::mean});
      gate.reduce(Axis::bands, {Statistic::mean});
      gate.linear(name + ".se.conv_reduce", inputs / 4, family.activation);
      gate.linear(name + ".se.conv_expand", inputs * stage.expansion, Activation::sigmoid);
    });
  }
  normed(net, name + (expands ? ".conv_pwl" : ".conv_pw"), next_norm(), {.channels = stage.channels});
}

void build(Builder& net, Family family, const std::vector<Stage>& stages) {
  net.input("f64");
  net.floor_below_peak(120);
  net.scale(0.05, 1);
  normed(net, "conv_stem", "bn1",
         {.channels = 32, .slide = {{3, 3}, {2, 2}}, .activation = family.activation});
  for (std::size_t s = 0; s < stages.size(); ++s) {
    for (int i = 0; i < stages[s].repeats; ++i) {
      const auto block = [&](Builder& body) {
        inverted_bottleneck(body, std::format("blocks.{}.{}", s, i), stages[s], i == 0 ? stages[s].stride : 1,
                            family);
      };
      i == 0 ? block(net) : net.residual(block);
    }
  }
  normed(net, "conv_head", "bn2", {.channels = 1280, .activation = family.activation});
  net.reduce(Axis::bands, {Statistic::mean});
  net.dropout(0.3);
  net.classifier({.pooling = Pooling::mean, .clip_level = true});
}

}  // namespace

void efficientnet_b0(Builder& net, const Table& /*options*/) {
  build(net, {Activation::silu, true},
        {{1, 16, 1, 1, 3},
         {6, 24, 2, 2, 3},
         {6, 40, 2, 2, 5},
         {6, 80, 3, 2, 3},
         {6, 112, 3, 1, 5},
         {6, 192, 4, 2, 5},
         {6, 320, 1, 1, 3}});
}

void mobilenet_v2(Builder& net, const Table& /*options*/) {
  build(net, {Activation::relu6, false},
        {{1, 16, 1, 1, 3},
         {6, 24, 2, 2, 3},
         {6, 32, 3, 2, 3},
         {6, 64, 4, 2, 3},
         {6, 96, 3, 1, 3},
         {6, 160, 3, 2, 3},
         {6, 320, 1, 1, 3}});
}

}  // namespace sed::nets
