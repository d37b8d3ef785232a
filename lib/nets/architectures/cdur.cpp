// Dinkel's duration-robust CRNN, and its multi-resolution variant.

#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

void trunk(Builder& net) {
  auto block = [&net, i = 0](int channels) mutable {
    const std::string name = std::format("blocks.{}", i++);
    net.batch_norm(name + ".norm");
    net.convolution(name + ".conv", {.channels = channels,
                                     .slide = {.kernel = {3, 3}},
                                     .bias = false,
                                     .activation = Activation::leaky_relu});
  };
  net.input("f64");
  block(32);
  net.norm_pool({2, 4});
  block(128);
  block(128);
  net.norm_pool({2, 4});
  block(128);
  block(128);
  net.norm_pool({1, 4});
  net.dropout(0.3);
}

}  // namespace

void cdur(Builder& net, const Table& /*options*/) {
  trunk(net);
  net.bidirectional_gru("gru", 128, 1);
  net.classifier({.pooling = Pooling::linear_softmax});
}

void cdur_mr(Builder& net, const Table& /*options*/) {
  const auto fine = [](Builder& branch) { branch.bidirectional_gru("gru", 128, 1, false); };
  const auto coarse = [](Builder& branch) {
    branch.average_pool({.kernel = {4, 1}, .stride = {4, 1}, .padding = Padding::tensorflow});
    branch.bidirectional_gru("coarse_gru", 128, 1, false);
    branch.repeat_frames(4);
  };
  trunk(net);
  net.start_head();
  net.branches(Combine::concatenate, {fine, coarse});
  net.classifier({.pooling = Pooling::linear_softmax});
}

}  // namespace sed::nets
