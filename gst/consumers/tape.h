#pragma once

#include <gst/audio/audio.h>

#include <deque>

#include "consumers/consumer.h"
#include "stream/timeline.h"

namespace sed::gst {

/// Gives sedbin's input the times that melspec will give it after resampling.
class InputClock {
 public:
  struct Span {
    GstClockTime start = 0, end = 0;
    /// Samples of silence that melspec puts before it, at the input's rate.
    std::int64_t hole = 0;
    /// It is not, if it lies outside the segment or plays backwards.
    bool analysed = true;

    GstClockTime length() const { return end - start; }
  };

  InputClock();
  void follow(GstEvent* event);
  Span place(GstBuffer* buffer);
  const GstAudioInfo& format() const { return format_; }

 private:
  GstAudioInfo format_{};
  GstSegment segment_{};
  Timeline timeline_;
  std::int64_t remainder_ = 0;  // of the division that brings the input's rate to the timeline's
};

/// Pieces of the input that wait for the analysis, in order. A Piece has a `span`.
template <typename Piece>
struct Tape {
  std::deque<Piece> pieces;
  GstClockTime latest_start = 0;

  /// Hands on the pieces that end by the timestamp `until`, or that belong to a stream that has ended.
  void play(const Findings& findings, GstClockTime until, const auto& take) {
    const auto take_while = [&](const auto& is_due) {
      for (; !pieces.empty() && (!pieces.front().span.analysed || is_due(pieces.front().span));
           pieces.pop_front()) {
        if (pieces.front().span.analysed) latest_start = pieces.front().span.start;
        take(pieces.front());
      }
    };
    if (findings.begins) {
      // What was skipped before time jumped back.
      take_while([&](const InputClock::Span& span) { return span.start > *findings.begins + GST_SECOND; });
      latest_start = 0;
    }
    take_while([&](const InputClock::Span& span) {
      // Where time jumps back, the next stream begins.
      return findings.last ||
             (span.start >= latest_start && (findings.ends ? span.start < until : span.end <= until));
    });
  }
};

}  // namespace sed::gst
