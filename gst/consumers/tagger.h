#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "consumers/tape.h"

namespace sed::gst {

inline constexpr const char* kEventsMeta = "SedMeta";

/// sedbin's attach-meta: holds each buffer at the end of a queue until it has been analysed, and then gives
/// it the events that are open at it.
class Tagger final : public AudioConsumer {
 public:
  /// It must outlive the queue's streaming. The queue holds `read_ahead` more than the analysis needs.
  Tagger(GstElement* bin, GstElement* queue, GstClockTime read_ahead);

  void hear(GstEvent* event) override { clock_.follow(event); }
  void hear(GstBuffer* buffer) override;
  void follow(const Findings& findings) override;
  /// Lets go of the buffer that it holds, so that the queue can stop.
  void set_flushing(bool flushing);

 private:
  struct Piece {
    InputClock::Span span;
  };
  struct Verdict {
    std::vector<guint64> ids;
    std::vector<std::string> labels;
    std::vector<float> scores;
  };

  GstPadProbeReturn on_output(GstPadProbeInfo* info);
  bool tag(GstPadProbeInfo* info);
  void judge(const Piece& piece);
  void make_room(GstClockTime latency);

  GstElement* bin_;
  GstElement* queue_;
  GstClockTime read_ahead_;
  InputClock clock_;  // belongs to the input's thread
  std::atomic<GstClockTime> latency_ = 0;

  std::mutex mutex_;  // guards all below
  std::condition_variable judged_;
  // Each buffer in the queue has a place in one of these two, in the same order.
  std::deque<Verdict> verdicts_;
  Tape<Piece> tape_;
  std::map<std::uint64_t, TimedEvent> events_;  // by id
  bool flushing_ = false;
};

}  // namespace sed::gst
