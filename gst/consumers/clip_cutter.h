#pragma once

#include <map>
#include <mutex>

#include "consumers/clip_writer.h"
#include "consumers/tape.h"

namespace sed::gst {

/// Cuts the audio around events out of sedbin's input. The input waits on a tape until it is known which
/// events it belongs to, so a clip's edges do not depend on the analysis' delay.
class ClipCutter final : public AudioConsumer {
 public:
  struct Settings {
    std::string folder;
    GstClockTime before = 0, after = 0;
    std::string timezone;
  };

  ClipCutter(GstElement* bin, Settings settings);

  void hear(GstEvent* event) override;
  void hear(GstBuffer* buffer) override;
  void follow(const Findings& findings) override;
  std::vector<ClipRecord> collect() override;
  void finish() override;
  Worker* worker() override { return &writer_.worker(); }

 private:
  struct Piece {
    InputClock::Span span;
    ClipFormat format;
    std::vector<std::int32_t> samples;
  };
  /// The clip that is being written. Positions count the frames of `recent_`'s audio.
  struct Clip {
    std::string name;
    int part = 1;
    ClipRecord record;
    std::int64_t begin = 0, written = 0;
  };

  void take(const Piece& piece);
  std::int64_t position_of(GstClockTime timestamp) const;
  std::int64_t end_of(const TimedEvent& timed) const;
  void open(const TimedEvent& first);
  /// Writes the clip's audio before `position`, and closes the clip if its events end by then.
  void advance(std::int64_t position);
  void write_until(std::int64_t position);
  void close_file();
  void close();

  GstElement* bin_;
  Settings settings_;

  // These belong to the input's thread.
  InputClock clock_;
  std::unique_ptr<GstAudioConverter, void (*)(GstAudioConverter*)> converter_{nullptr,
                                                                              gst_audio_converter_free};

  std::mutex mutex_;  // guards both
  Tape<Piece> tape_;
  GstClockTime taped_ = 0;

  // The rest belongs to whoever calls follow().
  bool live_ = false;
  std::map<std::uint64_t, TimedEvent> waiting_, covered_;  // by id: before their clip, and in the present one
  std::optional<Clip> clip_;
  /// The latest audio without a break, which ends at the position `end_` and the timestamp `end_time_`.
  std::deque<std::int32_t> recent_;
  ClipFormat format_;
  std::int64_t end_ = 0;
  GstClockTime end_time_ = 0;
  ClipWriter writer_;
};

}  // namespace sed::gst
