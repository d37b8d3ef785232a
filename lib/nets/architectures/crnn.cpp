// The DCASE 2022 baseline, and the paper's small version of it.

#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

struct Block {
  int channels;
  Extent pool;
};

void build(Builder& net, const Table& options, const std::vector<Block>& blocks, int gru_size) {
  const bool glu = options.choice("activation", {"glu", "relu"}) == 0;
  const double dropout = options.number("dropout", {0, 0.9}, 0.5);
  net.input(options.choice("front_end", {"f128", "f64"}) == 0 ? "f128" : "f64");
  net.scale(0.01, 0.5);
  for (int i = 0; const Block& block : blocks) {
    const std::string name = std::format("blocks.{}", i++);
    net.convolution(name + ".conv", {.channels = block.channels,
                                     .slide = {.kernel = {3, 3}},
                                     .norm = name + ".norm",
                                     .activation = glu ? Activation::none : Activation::relu,
                                     .norm_epsilon = 1e-3});
    if (glu) gated_linear_unit(net, name + ".glu");
    net.dropout(dropout);
    if (net.bands() > 1) net.average_pool(block.pool);
  }
  net.bidirectional_gru("gru", gru_size, 2);
  net.dropout(dropout);
  net.classifier();
}

}  // namespace

void gated_linear_unit(Builder& net, const std::string& name) {
  net.branches(Combine::multiply, {[&](Builder& value) { value.linear(name, value.channels()); },
                                   [](Builder& gate) { gate.activation(Activation::sigmoid); }});
}

void crnn(Builder& net, const Table& options) {
  build(
      net, options,
      {{16, {2, 2}}, {32, {2, 2}}, {64, {1, 2}}, {128, {1, 2}}, {128, {1, 2}}, {128, {1, 2}}, {128, {1, 2}}},
      128);
}

void crnn_small(Builder& net, const Table& options) {
  build(net, options, {{16, {2, 4}}, {32, {2, 4}}, {64, {1, 4}}, {128, {1, 2}}}, 32);
}

}  // namespace sed::nets
