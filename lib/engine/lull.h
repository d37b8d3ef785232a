#pragma once

#include <span>
#include <vector>

#include "sed/features.h"

namespace sed {

/// Tells when a stream holds nothing but a steady background, and nobody waits for its next scores.
class Lull {
 public:
  explicit Lull(const FrontEnd& front_end);

  /// Takes the frames of the stream's next hop, which ends at `end`. Returns whether that hop can wait.
  bool lasts_through(std::span<const float> frames, Samples end);
  /// Takes the scores of a pass that ended at `end`.
  void heed(std::span<const float> scores, Samples end);

 private:
  bool has_changed(std::span<const float> frames);

  const FrontEnd* front_end_;
  float decibel_;                  // in the front end's unit
  std::vector<float> background_;  // for each band
  Samples awake_until_ = 0;
};

}  // namespace sed
