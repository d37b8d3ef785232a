#pragma once

// The words in which architectures are written. Each call appends a layer to a network. Nothing here needs
// LibTorch's headers, so an architecture compiles in a moment.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/kernels.h"
#include "sed/features.h"

namespace at {
class Tensor;
}  // namespace at

namespace sed::nets {

class Layer;
class Network;
class Sequence;
class Weights;
using kernels::Activation;
using kernels::Arithmetic;

struct Extent {
  int frames = 1;
  int bands = 1;
};

enum class Padding {
  centred,
  causal,      // in time, all of it in the past
  valid,       // none
  tensorflow,  // its "SAME": what is odd goes at the end, and a partial last stride counts
};

/// How a layer slides over time and frequency.
struct Slide {
  Extent kernel = {};
  Extent stride = {};
  Padding padding = Padding::centred;
  int dilation = 1;  // in time
};

struct Convolution {
  int channels = 0;  // 0: depthwise
  Slide slide = {};
  bool bias = true;
  /// The name of a batch normalisation between the convolution and its activation.
  std::string norm = {};
  Activation activation = Activation::none;
  double norm_epsilon = 1e-5;
};

enum class Axis { frames = 1, bands = 2, channels = 3 };
enum class Statistic { mean, max, sum };
enum class Combine { add, multiply, concatenate };
/// How frame scores become the clip's.
enum class Pooling { attention, linear_softmax, mean };

struct Classifier {
  Pooling pooling = Pooling::attention;
  /// Each frame of features gives this many frames of scores.
  int subframes = 1;
  /// The network answers with the clip's score alone.
  bool clip_level = false;
};

class Builder {
 public:
  using Branch = std::function<void(Builder&)>;

  Builder(Network& network, Weights& weights, Weights* backbone, int classes, Arithmetic arithmetic);

  int channels() const { return channels_; }
  int bands() const { return bands_; }
  int classes() const { return classes_; }

  /// Starts a trunk on a front end.
  void input(std::string_view front_end);
  /// Ends the trunk: the following layers see whole windows.
  void start_head();
  /// Brings the paths from all inputs to the first one's frames, and concatenates their channels.
  void join();
  /// Whether the following layers take their weights, frozen, from the member's backbone.
  void use_backbone(bool use);

  void convolution(const std::string& name, const Convolution& spec);
  void linear(const std::string& name, int channels, Activation activation = Activation::none,
              bool bias = true);
  void batch_norm(const std::string& name, double epsilon = 1e-5);
  void layer_norm(const std::string& name, double epsilon);
  void average_pool(const Slide& slide);
  void average_pool(Extent size) { average_pool({size, size, Padding::valid}); }
  /// The fourth root of the sum of fourth powers.
  void norm_pool(Extent size);
  /// Each runs on the same input. The result is as long as the shortest.
  void branches(Combine combine, const std::vector<Branch>& branches);
  /// Runs `body` on each patch of `length`, padded as if it stood alone, and takes the mean of its cells.
  /// That gives a frame for each `hop`.
  void patches(Samples length, Samples hop, const Branch& body);
  /// x + body(x)
  void residual(const Branch& body) { branches(Combine::add, {{}, body}); }
  /// x * body(x)
  void gate(const Branch& body) { branches(Combine::multiply, {{}, body}); }

  void activation(Activation activation);
  void dropout(double probability);
  /// x * factor + offset
  void scale(float factor, float offset);
  /// Regroups each frame's values.
  void reshape(int bands, int channels);
  void flatten() { reshape(1, bands_ * channels_); }
  /// The statistics stand side by side along `axis`.
  void reduce(Axis axis, const std::vector<Statistic>& statistics);
  void repeat_frames(int times);
  /// Each output channel is the highest of a group of input channels.
  void highest_of(const std::vector<std::vector<int>>& groups);
  /// Marks the features that distillation teaches, or teaches from.
  void mark_embedding();

  // These need the whole window, and start the head if it has not begun.

  /// With `last`, only layers that treat each frame alone follow, so frames that nobody wants are left out.
  void bidirectional_gru(const std::string& name, int size, int layers, bool last = true);
  /// One such layer, whose forward direction ends the trunk: it hears each frame once, and remembers beyond
  /// the window. Only layers that treat each frame alone may follow.
  void carried_gru(const std::string& name, int size);
  /// Self-attention among all cells. The channels hold the queries, then the keys, then the values.
  void attention(int heads);
  /// Adds a learnt table of `size` positions along `axis`; a longer window stretches it.
  void positions(const std::string& name, Axis axis, int size);
  /// While training, drops this share of the frames or bands.
  void patchout(Axis axis, double share);
  /// Raises values to at most `range` below the window's peak.
  void floor_below_peak(double range);
  /// Repeats the last frame of a window that is shorter.
  void pad_to(int frames);

  /// Ends a network with a score from 0 to 1 for each class.
  void classifier(const Classifier& spec = {});

 private:
  friend class Network;

  void add(std::unique_ptr<Layer> layer);
  template <typename Function>
  void add_stateless(Function function);
  /// x * factor + offset, each with one value or one for each channel.
  void affine(const at::Tensor& factor, const at::Tensor& offset);
  void apply(const Slide& slide);
  void end_path();
  Arithmetic arithmetic() const;

  Network* network_;
  Weights* own_;
  Weights* backbone_;
  Weights* weights_;
  int classes_;
  Arithmetic arithmetic_;
  Sequence* sequence_ = nullptr;
  bool in_head_ = false;
  bool in_branch_ = false;
  // The shape of a frame at this point, and its length.
  int bands_ = 1;
  int channels_ = 1;
  Samples stride_ = 1;
};

}  // namespace sed::nets
