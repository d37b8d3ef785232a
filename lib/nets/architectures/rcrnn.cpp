// Kim and Kim's residual CRNN, alone and with a PaSST beside it.

#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

constexpr int kGateMemory = 32;  // frames: 2 s

/// CBAM. Both of its gates look only at the past, so that a trunk can hold them.
void attention_module(Builder& net, const std::string& name) {
  const int channels = net.channels();
  net.gate([&](Builder& gate) {
    gate.reduce(Axis::bands, {Statistic::mean, Statistic::max});
    gate.average_pool({.kernel = {kGateMemory, 1}, .padding = Padding::causal});
    gate.linear(name + ".squeeze", channels / 16, Activation::relu, false);
    gate.linear(name + ".excite", channels, Activation::none, false);
    gate.reduce(Axis::bands, {Statistic::sum});
    gate.activation(Activation::sigmoid);
  });
  net.gate([&](Builder& gate) {
    gate.reduce(Axis::channels, {Statistic::mean, Statistic::max});
    gate.convolution(name + ".spatial", {.channels = 1,
                                         .slide = {.kernel = {7, 7}, .padding = Padding::causal},
                                         .bias = false,
                                         .activation = Activation::sigmoid});
  });
}

void unit(Builder& net, const std::string& name, int channels, int kernel, bool glu) {
  net.convolution(name + ".conv", {.channels = channels,
                                   .slide = {.kernel = {kernel, kernel}},
                                   .activation = glu ? Activation::none : Activation::relu});
  if (glu) gated_linear_unit(net, name + ".glu");
  net.batch_norm(name + ".norm");
}

void trunk(Builder& net, const Table& options) {
  const bool glu = options.choice("activation", {"glu", "relu"}) == 0;
  net.input("f128");
  net.scale(0.01, 0.5);
  for (int i = 0; const int channels : {16, 32}) {
    unit(net, std::format("stem.{}", i++), channels, 7, glu);
    net.average_pool(Extent{2, 2});
  }
  for (int i = 0; const int channels : {64, 128, 128, 128, 128}) {
    const std::string name = std::format("residuals.{}", i++);
    const auto skip = [&](Builder& branch) {
      if (branch.channels() != channels) branch.linear(name + ".skip", channels);
    };
    const auto body = [&](Builder& branch) {
      unit(branch, name + ".0", channels, 3, false);
      unit(branch, name + ".1", channels, 3, false);
      attention_module(branch, name);
    };
    net.branches(Combine::add, {skip, body});
    net.average_pool(Extent{1, 2});
  }
}

void head(Builder& net) {
  net.bidirectional_gru("gru", 128, 2);
  net.dropout(0.5);
  net.classifier();
}

}  // namespace

void rcrnn(Builder& net, const Table& options) {
  trunk(net, options);
  head(net);
}

void rcrnn_passt(Builder& net, const Table& options) {
  trunk(net, options);
  vit_tiny(net, 10, false);
  net.flatten();
  net.join();
  net.linear("fusion", 128);
  if (const int frames = options.integer("pool_frames", {1, 50}, 1); frames > 1) {
    net.pad_to(frames);
    net.average_pool(Extent{frames, 1});
  }
  head(net);
}

}  // namespace sed::nets
