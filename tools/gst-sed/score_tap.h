#pragma once

#include <functional>

#include "events/score_frames.h"
#include "stream/formats.h"

namespace sed::tools {

/// Calls `watch` on a streaming thread with each sample of one of sedbin's signals, and its start in the
/// stream. An exception becomes an error on the bus, and ends the calls.
void tap(GstElement* detector, const char* signal, std::function<void(GstSample*, Samples)> watch);
void remove_taps(GstElement* detector);

/// Follows sedbin's filtered scores, frame by frame and without the classes' delays.
class ScoreTap {
 public:
  /// Gets a frame's start in the stream, and its score for each class.
  using Receiver = std::function<void(Samples, std::span<const float>)>;

  ScoreTap(GstElement* detector, Receiver receiver);

  /// Empty until the stream has begun.
  const ScoreLayout& layout() const { return layout_; }

 private:
  ScoreLayout layout_;
  std::optional<ScoreFrames> frames_;
  Samples start_ = 0;
};

}  // namespace sed::tools
