#include "training/teaching/excerpt.h"

#include <algorithm>

#include "training/mixing/effects.h"
#include "training/mixing/microphone.h"

namespace sed::training {
namespace {

constexpr double kBefore = 2, kAfter = 1;  // seconds around a sound
constexpr Samples kLead = 15360;           // of noise alone, on either side of a spoilt copy
constexpr Samples kLevelSpan = 3840;

// How often each thing happens to a copy.
constexpr double kColoured = 0.75;
constexpr double kInARoom = 0.75;
constexpr double kRealBackground = 0.6;
constexpr double kNoisy = 0.65;

constexpr double kLeastSnr = 5, kClearSnr = 22, kMostSnr = 50;  // decibels

double loudest_level(std::span<const float> audio) {
  double loudest = 0;
  for (std::size_t i = 0; i + kLevelSpan <= audio.size(); i += kLevelSpan / 3)
    loudest = std::max(loudest, rms(audio.subspan(i, kLevelSpan)));
  return loudest;
}

Audio draw_noise(Samples length, std::span<const Audio> backgrounds, Random& random) {
  if (!backgrounds.empty() && random.chance(kRealBackground)) {
    const Audio& source = backgrounds[random.below(std::ssize(backgrounds))];
    Audio noise = play(source, random.uniform(0, static_cast<double>(source.size())), 1, length);
    if (peak(noise) > 1e-6) return noise;
  }
  Audio noise = room_tone(length, random);
  colour(noise, 10, random);
  return noise;
}

}  // namespace

Excerpt Excerpt::of(std::span<const float> audio, const metrics::Spans& spans, metrics::Span range) {
  const Samples end = std::min(std::ssize(audio), to_samples(range.offset + kAfter));
  const Samples begin = std::clamp<Samples>(to_samples(range.onset - kBefore), 0, end);
  Excerpt excerpt{.audio = {audio.begin() + begin, audio.begin() + end}};
  for (const metrics::Span& span : spans) {
    const metrics::Span inside{std::max(span.onset, range.onset) - to_seconds(begin),
                               std::min({span.offset, range.offset, to_seconds(end)}) - to_seconds(begin)};
    if (inside.length() > 0) excerpt.spans.push_back(inside);
  }
  return excerpt;
}

Excerpt spoil(const Excerpt& excerpt, double speed, std::span<const Audio> backgrounds, Random& random) {
  Audio sound =
      play(excerpt.audio, 0, speed, static_cast<Samples>(static_cast<double>(excerpt.audio.size()) / speed));
  if (random.chance(kColoured)) colour(sound, 8, random);
  Excerpt copy{.audio = Audio(sound.size() + 2 * kLead)};
  std::ranges::copy(sound, copy.audio.begin() + kLead);
  for (const metrics::Span& span : excerpt.spans)
    copy.spans.push_back({span.onset / speed + to_seconds(kLead), span.offset / speed + to_seconds(kLead)});

  if (random.chance(kInARoom)) {
    const double wetness = random.uniform(0.2, 1.4);
    reverberate(copy.audio, room_response(random), wetness);
  }
  const Audio noise = draw_noise(std::ssize(copy.audio), backgrounds, random);
  const double snr =
      random.chance(kNoisy) ? random.uniform(kLeastSnr, kClearSnr) : random.uniform(kClearSnr, kMostSnr);
  add_to(copy.audio, noise, loudest_level(copy.audio) * from_decibels(-snr) / rms(noise));
  amplify(copy.audio, 1 / peak(copy.audio));
  Microphone(random).record(copy.audio);
  return copy;
}

}  // namespace sed::training
