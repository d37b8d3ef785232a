#pragma once

#include "glue/worker.h"
#include "stream/messages.h"

namespace sed::gst {

/// What eventsink has learnt from a buffer of scores, a boundary or a change of settings.
struct Findings {
  /// The new onsets and offsets, in order.
  std::vector<TimedEvent> edges;
  /// The events that are open now, with their latest scores.
  std::vector<TimedEvent> open;

  /// The timestamp of a stream's first audio, if it has just begun.
  std::optional<GstClockTime> begins;
  /// Up to this timestamp, each class has been scored for its min-duration beyond.
  GstClockTime announced = 0;
  /// No onset or offset that is still to come lies before this timestamp.
  GstClockTime decided = 0;
  /// In stream time, as in StatusRecord.
  Samples settled = 0;
  /// Set if the stream has ended. Both timestamps are then past its last sample.
  std::optional<Reason> ends;
  /// No more of the audio that has come will be analysed.
  bool last = false;

  /// The most by which `announced` trails the audio.
  GstClockTime latency = 0;
  bool live = false;
  /// It has a length and can be seeked.
  bool recording = false;
};

/// Something that eventsink tells of its events, from one start to its stop. It gets one call at a time, and
/// none may block: what can, goes to its worker.
class Consumer {
 public:
  Consumer() = default;
  Consumer(const Consumer&) = delete;
  Consumer& operator=(const Consumer&) = delete;
  virtual ~Consumer() = default;

  virtual void follow(const Findings& findings) = 0;
  virtual void tell(const StatusRecord& /*status*/) {}
  virtual void tell(const ClipRecord& /*clip*/) {}
  /// Returns the clips that its worker has finished, posts its warnings, and throws its error.
  virtual std::vector<ClipRecord> collect() { return {}; }
  /// Waits for its worker, but not for ever.
  virtual void finish() {}
  /// A recording waits while it is full, and the end of a stream until it is idle.
  virtual Worker* worker() { return nullptr; }
};

using Consumers = std::vector<std::shared_ptr<Consumer>>;

/// A consumer that sedbin also shows its input to, on the input's thread and before the analysis sees it.
class AudioConsumer : public Consumer {
 public:
  virtual void hear(GstEvent* event) = 0;
  virtual void hear(GstBuffer* buffer) = 0;
};

}  // namespace sed::gst
