#include "training/learning/augment.h"

namespace sed::training {

Clips mix_up(const Clips& clips, Random& random) {
  if (clips.count < 2) return clips;
  const double weight = random.beta(0.5);
  const std::int64_t shift = 1 + random.below(clips.count - 1);
  const auto blend = [&](const at::Tensor& x) { return x.lerp(x.roll(shift, 0), weight); };
  Clips mixed{.count = clips.count,
              .labels = blend(clips.labels),
              .known = clips.known.minimum(clips.known.roll(shift, 0))};
  for (const auto& [front_end, spectrogram] : clips.spectrograms)
    mixed.spectrograms[front_end] = blend(spectrogram);
  return mixed;
}

Spectrograms mask(const Spectrograms& spectrograms, Random& random) {
  const std::uint64_t seed = random.bits();
  Spectrograms masked;
  for (const auto& [front_end, spectrogram] : spectrograms) {
    Random same(seed, "mask", 0);  // every front end loses the same part
    const at::Tensor copy = masked[front_end] = spectrogram.clone();
    for (std::int64_t clip = 0; clip < copy.size(0); ++clip) {
      const at::Tensor level = copy[clip].mean();
      for (const auto& [axis, most] : {std::pair{0, 0.1}, std::pair{1, 0.2}}) {
        const double width = same.uniform(0, most);
        const double first = same.uniform(0, 1 - width);
        const auto size = static_cast<double>(copy.size(axis + 1));
        copy[clip].slice(axis, std::llround(first * size), std::llround((first + width) * size)).fill_(level);
      }
    }
  }
  return masked;
}

Spectrograms crop(const Spectrograms& spectrograms, Samples begin, Samples length) {
  Spectrograms cropped;
  for (const auto& [front_end, spectrogram] : spectrograms) {
    cropped[front_end] = spectrogram.slice(1, begin / front_end->hop, (begin + length) / front_end->hop);
  }
  return cropped;
}

}  // namespace sed::training
