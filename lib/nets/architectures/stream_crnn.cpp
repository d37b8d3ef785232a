// The shipped streaming network. Its trunk is causal, so no frame is ever computed twice, and it is made of
// dense convolutions on small maps, which a CPU runs and trains near its peak rate. The GRU takes 80 ms steps
// and scores two 40 ms frames at each.

#include <array>
#include <format>

#include "nets/architectures/architectures.h"

namespace sed::nets {
namespace {

void unit(Builder& net, const std::string& name, int channels, Slide slide) {
  slide.padding = Padding::causal;
  net.convolution(name, {.channels = channels,
                         .slide = slide,
                         .bias = false,
                         .norm = name + ".norm",
                         .activation = Activation::relu});
}

}  // namespace

void stream_crnn(Builder& net, const Table& options) {
  const std::vector<int> channels = options.integers("channels", kChannels, {16, 32, 64, 128});
  const std::vector<int> residuals = options.integers("residuals", {0, 8}, {0, 0, 1, 1});
  const std::vector<int> dilations = options.integers("dilations", {1, 64}, {1, 2, 4});
  const int width = options.integer("width", kChannels, 256);
  const std::array<Slide, 4> stages{{{{4, 5}, {2, 2}}, {{3, 3}, {2, 2}}, {{3, 3}, {1, 2}}, {{3, 3}, {2, 2}}}};
  if (channels.size() != stages.size()) options.reject("channels", "must list four stages");
  if (residuals.size() != stages.size()) options.reject("residuals", "must list four stages");

  net.input(options.text("front_end", "f64"));
  net.scale(0.04, 1);
  for (std::size_t s = 0; s < stages.size(); ++s) {
    unit(net, std::format("stages.{}", s), channels[s], stages[s]);
    for (int i = 0; i < residuals[s]; ++i) {
      net.residual(
          [&](Builder& body) { unit(body, std::format("stages.{}.{}", s, i), channels[s], {{3, 3}}); });
    }
  }
  net.flatten();
  unit(net, "mix", width, {});
  for (int i = 0; const int dilation : dilations) {
    const std::string name = std::format("context.{}", i++);
    net.residual([&](Builder& body) { unit(body, name, width, {.kernel = {3, 1}, .dilation = dilation}); });
  }
  net.mark_embedding();
  net.dropout(options.number("dropout", {0, 0.9}, 0.1));
  const int gru = options.integer("gru", kGruSize, 64);
  options.flag("carry", false) ? net.carried_gru("gru", gru) : net.bidirectional_gru("gru", gru, 1);
  net.classifier({.pooling = Pooling::linear_softmax, .subframes = 2});
}

}  // namespace sed::nets
