#pragma once

#include <functional>

#include "events/score_frames.h"
#include "stream/formats.h"

namespace sed::tools {

/// Calls `watch` with each buffer or event that leaves a child of sedbin, on its streaming thread. The other
/// argument is null. An exception becomes an error on the bus.
void tap(GstElement* detector, const char* child, std::function<void(GstBuffer*, GstEvent*)> watch);

/// Follows sedbin's filtered scores, frame by frame and without the classes' delays.
class ScoreTap {
 public:
  /// Gets a frame's start in seconds of the stream, and its score for each class.
  using Receiver = std::function<void(double, std::span<const float>)>;

  ScoreTap(GstElement* detector, Receiver receiver);

  /// Empty until the stream has begun.
  const ScoreLayout& layout() const { return format_.layout; }

 private:
  void watch(GstBuffer* buffer, GstEvent* event);

  Receiver receiver_;
  gst::ScoreFormat format_;
  GstSegment segment_{};
  std::optional<ScoreFrames> frames_;
  double start_ = 0;
};

}  // namespace sed::tools
