#pragma once

#include "training/data/audio_file.h"
#include "training/random.h"

namespace sed::training {

/// A random microphone and its line, from a studio's to a cheap camera's.
class Microphone {
 public:
  explicit Microphone(Random& random);

  /// The share of a sound's amplitude that lies in its band.
  double carries(std::span<const float> sound) const;
  /// Records audio that peaks at 1, and returns the gain.
  double record(Audio& audio) const;
  /// The RMS level of its rounding noise.
  double noise() const;

 private:
  enum class Coding { floats, pcm16, a_law };

  /// Amplifies, and codes the line. Returns `gain`.
  double encode(Audio& audio, double gain) const;

  Random& random_;
  bool narrow_;
  Coding coding_;
};

}  // namespace sed::training
