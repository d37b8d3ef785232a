#include "training/mixing/microphone.h"

#include <algorithm>

#include "training/mixing/effects.h"

namespace sed::training {
namespace {

// How often a microphone has each trait.
constexpr double kNarrow = 0.42;  // 8 kHz, as most cameras send
constexpr double kALawIfNarrow = 0.8;
constexpr double kPcm16 = 0.7;
constexpr double kThin = 0.2;  // no bass
constexpr double kColoured = 0.2;
constexpr double kDull = 0.1;  // a codec's low pass
constexpr double kAutomaticGain = 0.12;
constexpr double kOverdriven = 0.14;
constexpr double kTurnedDown = 0.3;
constexpr double kOffset = 0.03;  // DC

}  // namespace

Microphone::Microphone(Random& random)
    : random_(random),
      narrow_(random.chance(kNarrow)),
      coding_(narrow_ && random.chance(kALawIfNarrow) ? Coding::a_law
              : random.chance(kPcm16)                 ? Coding::pcm16
                                                      : Coding::floats) {}

double Microphone::carries(std::span<const float> sound) const {
  if (!narrow_) return 1;
  Audio low(sound.size() / 2);  // through a short half-band filter
  for (std::size_t i = 3; i + 3 < sound.size(); i += 2)
    low[i / 2] = (16 * sound[i] + 9 * (sound[i - 1] + sound[i + 1]) - sound[i - 3] - sound[i + 3]) / 32;
  return rms(low) / rms(sound);
}

double Microphone::noise() const {
  return from_decibels(coding_ == Coding::a_law ? -77 : coding_ == Coding::pcm16 ? -101 : -115);
}

double Microphone::record(Audio& audio) const {
  if (random_.chance(kThin)) thin(audio, random_.log_uniform(80, 450));
  if (random_.chance(kColoured)) colour(audio, 7, random_);
  if (!narrow_ && random_.chance(kDull)) low_pass(audio, random_.uniform(4500, 7400), random_);
  if (random_.chance(kAutomaticGain))
    compress(audio, random_.uniform(0.3, 0.8), random_.log_uniform(0.05, 1));

  const double gain = 1 / peak(audio);
  double decibels = random_.uniform(-22, 0);
  if (random_.chance(kOverdriven)) {
    const double drive = gain * from_decibels(random_.uniform(0, 22));
    amplify(audio, drive);
    for (float& sample : audio) sample = std::clamp(sample, -1.0F, 1.0F);
    return drive * encode(audio, from_decibels(random_.chance(0.7) ? 0 : decibels));
  }
  if (random_.chance(kTurnedDown)) decibels = random_.uniform(coding_ == Coding::a_law ? -42 : -70, -22);
  return encode(audio, gain * from_decibels(decibels));
}

double Microphone::encode(Audio& audio, double gain) const {
  amplify(audio, gain);
  if (narrow_) narrow_band(audio, coding_ == Coding::a_law, random_);
  const auto offset = static_cast<float>(random_.chance(kOffset) ? random_.log_uniform(1e-3, 0.3) : 0);
  for (float& sample : audio) sample = std::clamp(sample + offset, -1.0F, 1.0F);
  if (coding_ == Coding::pcm16) {
    for (float& sample : audio) sample = static_cast<float>(std::lrint(sample * 32768)) / 32768;
  }
  return gain;
}

}  // namespace sed::training
