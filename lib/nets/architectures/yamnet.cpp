// Google's YAMNet, frozen and fully convolutional: with its own outputs, or under a trained head.

#include <fmt/core.h>

#include <array>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

constexpr int kOutputs = 521;

struct Block {
  int stride, channels;
};
constexpr std::array<Block, 13> kBlocks{{{1, 64},
                                         {2, 128},
                                         {1, 128},
                                         {2, 256},
                                         {1, 256},
                                         {2, 512},
                                         {1, 512},
                                         {1, 512},
                                         {1, 512},
                                         {1, 512},
                                         {1, 512},
                                         {2, 1024},
                                         {1, 1024}}};

void layer(Builder& net, int index, int channels, int kernel, int stride) {
  net.convolution(fmt::format("layers.{}", index),
                  {.channels = channels,
                   .slide = {{kernel, kernel}, {stride, stride}, Padding::tensorflow},
                   .activation = Activation::relu6});
}

/// The blocks [first, last).
void blocks(Builder& net, int first, int last) {
  net.use_backbone(true);
  if (first == 0) layer(net, 0, 32, 3, 2);
  for (int i = first; i < last; ++i) {
    layer(net, 1 + 2 * i, 0, 3, kBlocks[i].stride);
    layer(net, 2 + 2 * i, kBlocks[i].channels, 1, 1);
  }
}

/// The features after kEnds[depth] blocks and at all greater depths, side by side. Each depth halves the
/// rate.
void taps(Builder& net, std::size_t depth) {
  constexpr std::array kEnds{5, 11, 13};
  const std::string name = fmt::format("taps.{}", depth);
  const auto here = [&](Builder& branch) {
    branch.use_backbone(false);
    depth == 0 ? branch.flatten() : branch.reduce(Axis::bands, {Statistic::mean});
    branch.dropout(depth == 0 ? 0 : 0.2);
    branch.convolution(name, {.channels = depth == 0 ? 64 : 128,
                              .bias = false,
                              .norm = name + ".norm",
                              .activation = Activation::relu});
  };
  const auto deeper = [&](Builder& branch) {
    taps(branch, depth + 1);
    branch.repeat_frames(2);
  };
  blocks(net, depth == 0 ? 0 : kEnds[depth - 1], kEnds[depth]);
  depth + 1 < kEnds.size() ? net.branches(Combine::concatenate, {here, deeper}) : here(net);
  net.use_backbone(false);
}

}  // namespace

void yamnet(Builder& net, const Table& options) {
  net.input("yamnet");
  blocks(net, 0, kBlocks.size());
  net.reduce(Axis::bands, {Statistic::mean});
  net.mark_embedding();
  net.average_pool({.kernel = {3, 1}});  // the 0.96 s that it was trained on
  net.linear("layers.27", kOutputs, Activation::sigmoid);

  // For each label in order, the outputs of which it takes the highest.
  std::vector<std::vector<int>> groups;
  for (const Table& group : options.tables("groups"))
    groups.push_back(group.integers("outputs", {0, kOutputs - 1}));
  if (groups.empty()) return;
  if (std::ssize(groups) != net.classes()) options.reject("groups", "must list one group for each label");
  net.highest_of(groups);
}

void yamnet_gru(Builder& net, const Table& options) {
  net.input("yamnet");
  taps(net, 0);
  net.bidirectional_gru("gru", options.integer("gru", kGruSize, 64), 1);
  net.classifier({.pooling = Pooling::linear_softmax, .subframes = 2});
}

}  // namespace sed::nets
