// Google's YAMNet, frozen: with its own outputs, or under a trained head. Its first blocks run along the
// whole stream. Its last ones have learnt to count on the padding around a patch, and without it hear music
// in everything, so they run on patches.

#include <array>
#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

constexpr int kOutputs = 521;
constexpr Samples kPatch = 15360;  // the 0.96 s that it was trained on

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
  net.convolution(std::format("layers.{}", index),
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

/// A trained summary of the features at this depth.
void tap(Builder& net, int index, int channels) {
  const std::string name = std::format("taps.{}", index);
  net.use_backbone(false);
  net.dropout(index == 0 ? 0 : 0.2);
  net.convolution(
      name, {.channels = channels, .bias = false, .norm = name + ".norm", .activation = Activation::relu});
}

void blocks_on_patches(Builder& net, int first, double hop) {
  net.patches(kPatch, to_samples(hop), [&](Builder& patch) { blocks(patch, first, kBlocks.size()); });
}

}  // namespace

void yamnet(Builder& net, const Table& options) {
  net.input("yamnet");
  blocks(net, 0, 5);
  blocks_on_patches(net, 5, options.number("hop", {0.08, 0.96}, 0.32));
  net.mark_embedding();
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
  const auto shallow = [](Builder& branch) {
    branch.flatten();
    tap(branch, 0, 64);
  };
  const auto middle = [](Builder& branch) {
    branch.reduce(Axis::bands, {Statistic::mean});
    tap(branch, 1, 128);
  };
  const auto deep = [](Builder& branch) {
    blocks_on_patches(branch, 8, 0.48);
    branch.mark_embedding();
    tap(branch, 2, 128);
    branch.repeat_frames(3);
  };
  const auto deeper = [&](Builder& branch) {
    blocks(branch, 5, 8);
    branch.branches(Combine::concatenate, {middle, deep});
    branch.repeat_frames(2);
  };
  blocks(net, 0, 5);
  net.branches(Combine::concatenate, {shallow, deeper});
  net.use_backbone(false);
  net.bidirectional_gru("gru", options.integer("gru", kGruSize, 64), 1);
  net.classifier({.pooling = Pooling::linear_softmax, .subframes = 2});
}

}  // namespace sed::nets
