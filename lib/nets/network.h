#pragma once

#include <deque>

#include "model/manifest.h"
#include "nets/layer.h"
#include "nets/weights.h"

namespace sed::nets {

/// One member of an ensemble: for each front end a trunk, which is local in time and sees each frame once,
/// and then a head, which sees the window.
class Network {
 public:
  struct Path {
    const FrontEnd* front_end = nullptr;
    Sequence trunk;
    Samples trunk_stride = 0;  // the length of one of the trunk's output frames
    Sequence head;
    Samples head_stride = 0;
    int head_channels = 0;
  };

  /// `backbone` may be null for an architecture that uses none.
  Network(const MemberSpec& member, int classes, Weights& weights, Weights* backbone);

  const std::deque<Path>& paths() const { return paths_; }
  /// The length of a frame of scores.
  Samples frame() const { return frame_; }
  bool clip_level() const { return clip_level_; }
  /// Whether a frame's scores depend on earlier frames of the trunk's output.
  bool head_looks_back() const { return head_looks_back_; }
  /// Windows start at multiples of this, so that all frames lie on grids fixed at the stream's start.
  Samples step() const;
  /// The length and the width of a frame of SideOutputs::embedding.
  Samples embedding_stride() const { return embedding_stride_; }
  int embedding_channels() const { return embedding_channels_; }
  bool embedding_in_trunk() const { return embedding_in_trunk_; }

  /// For each path, the parts of a batch of windows of its trunk's output.
  using Windows = std::vector<std::vector<at::Tensor>>;
  /// From windows that are not empty to scores of [batch][frame][class].
  at::Tensor head(const Windows& windows, Pass& pass) const;
  /// The plain forward pass. `features` gives a front end's [batch][frame][band].
  at::Tensor forward(const std::function<at::Tensor(const FrontEnd&)>& features, Pass& pass) const;

 private:
  friend class Builder;

  std::deque<Path> paths_;
  Sequence joined_head_;
  Samples frame_ = 0;
  bool clip_level_ = false;
  bool head_looks_back_ = true;
  Samples embedding_stride_ = 0;
  int embedding_channels_ = 0;
  bool embedding_in_trunk_ = false;
};

}  // namespace sed::nets
