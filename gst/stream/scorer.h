#pragma once

#include "sed/ensemble.h"
#include "stream/formats.h"

namespace sed::gst {

/// One stream in sedensemble: buffers of spectrograms in, buffers of scores out. It may begin anywhere in
/// melspec's stream, as it does after a lost buffer or with a new model.
class Scorer {
 public:
  Scorer(const std::shared_ptr<Engine>& engine, const Schedule& schedule, MelFormat input,
         ScoreFormat output);

  /// Whether the buffer follows straight on the last.
  bool is_next(GstBuffer* buffer) const { return buffer->offset == next_offset_; }
  void add(GstBuffer* buffer);
  /// Scores what has been added; with `together`, in as few passes as can be. Null if no row is due.
  Owned<GstBuffer> score(bool together);
  /// Scores the rest.
  Owned<GstBuffer> drain();

 private:
  Owned<GstBuffer> pack(const Scores& rows);

  FrontEnds front_ends_;  // the model's
  Ensemble ensemble_;
  MelFormat input_;
  ScoreFormat output_;

  /// Where its stream begins in melspec's.
  std::optional<Samples> origin_;
  guint64 next_offset_ = 0;
  std::vector<Features> added_;
  std::vector<float> levels_;  // that have not gone out yet
  guint64 rows_ = 0;
  // The latest input's time, and its place in melspec's stream.
  GstClockTime time_ = 0;
  Samples position_ = 0;
};

}  // namespace sed::gst
