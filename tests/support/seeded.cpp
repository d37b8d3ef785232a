#include "support/seeded.h"

#include <algorithm>
#include <numbers>

#include "training/random.h"

namespace sed::test {

std::vector<float> noise(const std::string& name, std::size_t count) {
  std::vector<float> values(count);
  for (std::uint64_t state = training::stable_hash(name); float& value : values) {
    std::uint64_t x = state += 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    value = static_cast<float>(x >> 40) / (1 << 23) - 1;
  }
  return values;
}

std::vector<float> seeded_audio(Samples count) {
  const std::vector<float> levels = noise("levels", count / 1000 + 2);
  std::vector<float> audio = noise("audio", count);
  for (Samples i = 0; i < count; ++i) {
    const double time = to_seconds(i);
    const double tone = std::sin(2 * std::numbers::pi * (300 * time + 100 * time * time));
    audio[i] = static_cast<float>(0.3 * std::pow(levels[i / 1000], 2) * tone +
                                  0.05 * (std::pow(levels[i / 1000 + 1], 2) + 0.01) * audio[i]);
  }
  return audio;
}

std::vector<float> tones(double seconds, const std::vector<Tone>& tones, int rate) {
  constexpr double kFade = 0.02;
  std::vector<float> audio(std::llround(seconds * rate));
  for (const Tone& tone : tones) {
    const std::int64_t end = std::min<std::int64_t>(std::ssize(audio), std::llround(tone.offset * rate));
    for (std::int64_t i = std::max(0LL, std::llround(tone.onset * rate)); i < end; ++i) {
      const double time = static_cast<double>(i) / rate;
      const double edge = std::min({1.0, (time - tone.onset) / kFade, (tone.offset - time) / kFade});
      audio[i] += static_cast<float>(0.1 * std::pow(std::sin(edge * std::numbers::pi / 2), 2) *
                                     std::sin(2 * std::numbers::pi * tone.hz * time));
    }
  }
  return audio;
}

void in_random_pieces(std::span<const float> values, std::size_t unit, std::size_t most, std::uint32_t seed,
                      const std::function<void(std::span<const float>)>& take) {
  for (std::mt19937 random(seed); !values.empty();) {
    const std::size_t size = std::min(values.size(), random() % (most + 1) * unit);
    take(values.first(size));
    values = values.subspan(size);
  }
}

void append(Features& features, const Features& more) {
  features.frames.resize(more.frames.size());
  for (std::size_t i = 0; i < more.frames.size(); ++i) append(features.frames[i], more.frames[i]);
  features.end = more.end;
}

Features features_of(std::span<const float> audio, const FrontEnds& front_ends) {
  MelSpectrogram spectrogram({front_ends});
  Features features = spectrogram.push(audio);
  append(features, spectrogram.drain());
  return features;
}

std::string mutated(std::string bytes, std::mt19937& random) {
  constexpr std::string_view kTelling = "0123456789-.e\"'[]{},:;<>()=\n\t\\ \xFF";
  for (auto edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const char letter =
        random() % 4 == 0 ? static_cast<char>(random()) : kTelling[random() % kTelling.size()];
    const auto kind = random() % 16;
    if (kind == 0) {
      bytes.resize(at);
    } else if (kind < 4) {
      bytes.erase(at, 1 + random() % 8);
    } else if (kind < 8) {
      bytes.insert(at, 1 + random() % 12, letter);
    } else {
      bytes[at] = letter;
    }
  }
  return bytes;
}

int rounds(int usual) {
  const char* factor = std::getenv("SED_TEST_ROUNDS");  // NOLINT(concurrency-mt-unsafe)
  return factor != nullptr ? usual * std::stoi(factor) : usual;
}

}  // namespace sed::test
