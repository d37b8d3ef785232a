#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sed/samples.h"

namespace sed {

/// A kind of log-mel spectrogram. Frame i is centred on sample i * hop, and the stream's edges are mirrored.
struct FrontEnd {
  std::string name;
  int fft_size;
  int hop;
  int bands;

  /// "f64", "f64-ac", "f128", "yamnet" or "whisper".
  static const FrontEnd& named(std::string_view name);

  /// How many frames have their centres in [begin, end).
  std::int64_t frames_in(Samples begin, Samples end) const {
    return units_covering(end, hop) - units_covering(begin, hop);
  }
};

using FrontEnds = std::vector<const FrontEnd*>;

/// The frames centred in the samples [begin, end) of a stream.
struct Features {
  Samples begin = 0;
  Samples end = 0;
  /// For each front end, [frame][band].
  std::vector<std::vector<float>> frames;
  /// Those of the loudest channel, which lie on a grid of kLevelStep as frames do on theirs.
  std::vector<float> levels = {};
};

/// Turns audio into the frames of several front ends at once.
class MelSpectrogram {
 public:
  struct Settings {
    FrontEnds front_ends;
    int channels = 1;
    /// The channel to listen to. With -1, the channels' power spectra are averaged.
    int channel = -1;
    /// push() returns whole blocks of this length, which spares it many small transforms.
    Samples block = 1;
  };

  explicit MelSpectrogram(Settings settings);
  MelSpectrogram(MelSpectrogram&&) noexcept;
  MelSpectrogram& operator=(MelSpectrogram&&) noexcept;
  ~MelSpectrogram();

  /// Takes interleaved samples at kSampleRate. Those that are NaN or infinite read as zero.
  Features push(std::span<const float> samples);
  /// Ends the stream: returns its remaining frames and resets.
  Features drain();
  void reset();

  /// How far past a frame's centre its audio reaches.
  Samples latency() const;
  /// The level of the audio under the latest frames, in dBFS; -120 for digital silence.
  double level() const;
  bool saw_invalid_samples() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sed
