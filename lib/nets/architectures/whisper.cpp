// A trained head on the frozen encoder of OpenAI's Whisper-tiny. It sees the whole window, so it is all head.

#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

constexpr int kWidth = 384;

void encoder_layer(Builder& net, const std::string& name) {
  const auto projection = [&](const char* part, bool bias) {
    return
        [=](Builder& branch) { branch.linear(name + ".self_attn." + part, kWidth, Activation::none, bias); };
  };
  net.residual([&](Builder& body) {
    body.layer_norm(name + ".self_attn_layer_norm", 1e-5);
    body.branches(Combine::concatenate,
                  {projection("q_proj", true), projection("k_proj", false), projection("v_proj", true)});
    body.attention(6);
    body.linear(name + ".self_attn.out_proj", kWidth);
  });
  net.residual([&](Builder& body) {
    body.layer_norm(name + ".final_layer_norm", 1e-5);
    body.linear(name + ".fc1", 4 * kWidth, Activation::gelu);
    body.linear(name + ".fc2", kWidth);
  });
}

}  // namespace

void whisper_gru(Builder& net, const Table& options) {
  const std::string encoder = "model.encoder.";
  net.input("whisper");
  net.floor_below_peak(8);
  net.scale(0.25, 1);
  net.flatten();
  net.use_backbone(true);
  net.convolution(encoder + "conv1", {.channels = kWidth, .slide = {{3, 1}}, .activation = Activation::gelu});
  net.convolution(encoder + "conv2",
                  {.channels = kWidth, .slide = {{3, 1}, {2, 1}}, .activation = Activation::gelu});
  net.positions(encoder + "embed_positions.weight", Axis::frames, 1500);
  for (int i = 0; i < 4; ++i) encoder_layer(net, std::format("{}layers.{}", encoder, i));
  net.layer_norm(encoder + "layer_norm", 1e-5);
  net.mark_embedding();

  net.use_backbone(false);
  net.convolution("reduce", {.channels = 128,
                             .slide = {{4, 1}, {4, 1}, Padding::tensorflow},
                             .bias = false,
                             .norm = "reduce.norm",
                             .activation = Activation::relu});
  net.dropout(0.1);
  net.bidirectional_gru("gru", options.integer("gru", kGruSize, 64), 1);
  net.classifier({.pooling = Pooling::linear_softmax, .subframes = 2});
}

}  // namespace sed::nets
