#include "training/mixing/effects.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/fft_irfft.h>
#include <ATen/ops/fft_rfft.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <numbers>
#include <numeric>
#include <ranges>

namespace sed::training {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

/// A peaking filter from the Audio EQ Cookbook.
class Peak {
 public:
  Peak(double hz, double quality, double decibels) {
    const double gain = from_decibels(decibels / 2);
    const double alpha = std::sin(kTurn * hz / kSampleRate) / (2 * quality);
    const double norm = 1 + alpha / gain;
    b0_ = (1 + alpha * gain) / norm;
    b1_ = -2 * std::cos(kTurn * hz / kSampleRate) / norm;
    b2_ = (1 - alpha * gain) / norm;
    a2_ = (1 - alpha / gain) / norm;
  }

  double operator()(double x) {
    const double y = b0_ * x + first_;
    first_ = (b1_ * x + second_) - b1_ * y;
    second_ = b2_ * x - a2_ * y;
    return y;
  }

 private:
  double b0_, b1_, b2_, a2_;
  double first_ = 0, second_ = 0;
};

float quantise_a_law(float sample) {
  constexpr std::uint32_t kExponent = 0x7F800000;
  const auto octave = std::bit_cast<float>(std::bit_cast<std::uint32_t>(sample) & kExponent);
  const float step = std::max(0x1p-11F, octave / 16);
  return (std::floor(sample / step) + 0.5F) * step;
}

/// Overlap-save: LibTorch plans every transform afresh, which for one long one costs more than running it.
void convolve(Audio& audio, Audio response) {
  const Samples block = response.size() > 1000 ? 1 << 15 : 1 << 11;
  const Samples step = block - std::ssize(response);
  Audio padded(units_covering(std::ssize(audio), step) * step + response.size());
  std::ranges::copy(audio, padded.begin() + std::ssize(response));
  const auto tensor = [](Audio& x) { return at::from_blob(x.data(), {std::ssize(x)}, at::kFloat); };
  const at::Tensor spectra =
      at::fft_rfft(tensor(padded).unfold(0, block, step)) * at::fft_rfft(tensor(response), block);
  const at::Tensor result = at::fft_irfft(spectra, block).slice(1, -step).contiguous();
  std::copy_n(result.const_data_ptr<float>(), audio.size(), audio.begin());
}

Audio draw_low_pass(double hz, Random& random) {
  const double edge = hz / kSampleRate;
  const double taper = random.uniform(1.5, 6);
  Audio taps(2 * static_cast<std::size_t>(random.log_uniform(16, 80)));
  const auto length = static_cast<double>(taps.size());
  for (double time = (1 - length) / 2; float& tap : taps) {
    const double window = std::pow(std::cos(kTurn / 2 * time / length), taper);
    tap = static_cast<float>(window * std::sin(kTurn * edge * time) / (kTurn / 2 * time));
    ++time;
  }
  return taps;
}

}  // namespace

void amplify(std::span<float> audio, double gain) {
  for (float& sample : audio) sample *= static_cast<float>(gain);
}

void add_to(std::span<float> audio, std::span<const float> sound, double gain) {
  for (auto [sum, sample] : std::views::zip(audio, sound)) sum += static_cast<float>(gain) * sample;
}

double rms(std::span<const float> audio) {
  const double energy = std::transform_reduce(audio.begin(), audio.end(), audio.begin(), 0.0);
  return std::sqrt(energy / static_cast<double>(audio.size() + 1)) + 1e-9;
}

double peak(std::span<const float> audio) {
  return std::transform_reduce(
      audio.begin(), audio.end(), 1e-9F, [](float a, float b) { return std::max(a, b); },
      [](float x) { return std::abs(x); });
}

Audio play(std::span<const float> source, double start, double speed, Samples length) {
  Audio played(length);
  const std::int64_t size = std::ssize(source);
  if (size < 8) return played;
  const auto period = static_cast<double>(size - 3);
  double position = std::fmod(start, period);
  for (float& sample : played) {
    const auto whole = static_cast<std::int64_t>(position);
    const auto t = static_cast<float>(position - static_cast<double>(whole));
    const float* p = source.data() + whole;  // Catmull-Rom between p[1] and p[2]
    sample = p[1] + 0.5F * t *
                        (p[2] - p[0] +
                         t * (2 * p[0] - 5 * p[1] + 4 * p[2] - p[3] + t * (3 * (p[1] - p[2]) + p[3] - p[0])));
    position += speed;
    if (position >= period) position -= period;
  }
  return played;
}

void fade_edges(std::span<float> audio, Samples fade_in, Samples fade_out) {
  const std::int64_t size = std::ssize(audio);
  for (Samples i = 0; i < std::min(fade_in, size); ++i)
    audio[i] *= static_cast<float>(i) / static_cast<float>(fade_in);
  for (Samples i = 0; i < std::min(fade_out, size); ++i) {
    audio[size - 1 - i] *= static_cast<float>(i) / static_cast<float>(fade_out);
  }
}

void interrupt(std::span<float> audio, Samples start, Samples length) {
  fade_edges(audio.first(start), 0, to_samples(0.06));
  std::ranges::fill(audio.subspan(start, length), 0.0F);
  fade_edges(audio.subspan(start + length), to_samples(0.02), 0);
}

void colour(std::span<float> audio, double decibels, Random& random) {
  const auto peak_between = [&](double low_hz, double high_hz) {
    const double hz = random.log_uniform(low_hz, high_hz);
    const double quality = random.log_uniform(0.4, 2.5);
    return Peak(hz, quality, random.uniform(-decibels, decibels));
  };
  std::array peaks{peak_between(60, 400), peak_between(400, 2000), peak_between(2000, 7000)};
  const double tilt = std::clamp(random.uniform(-decibels, decibels) / 15, -0.8, 0.9);
  double previous = 0;
  for (float& sample : audio) {
    double value =
        sample - tilt * std::exchange(previous, sample) + 1e-20;  // the offset keeps denormals away
    for (Peak& filter : peaks) value = filter(value);
    sample = static_cast<float>(value);
  }
}

void gate(std::span<float> audio, double range) {
  constexpr std::size_t kFrame = 64;
  const auto frame_at = [&](std::size_t i) { return audio.subspan(i, std::min(kFrame, audio.size() - i)); };
  double floor = 0;
  for (std::size_t i = 0; i < audio.size(); i += kFrame) floor = std::max(floor, rms(frame_at(i)));
  floor *= from_decibels(-range);
  for (std::size_t i = 0; i < audio.size(); i += kFrame) {
    if (rms(frame_at(i)) < floor) std::ranges::fill(frame_at(i), 0.0F);
  }
}

void muffle(std::span<float> audio, double hz) {
  const double share = 1 - std::exp(-kTurn * hz / kSampleRate);
  double first = 0;
  double second = 0;
  for (float& sample : audio) {
    first += share * (sample + 1e-20 - first);
    second += share * (first - second);
    sample = static_cast<float>(second);
  }
}

void thin(std::span<float> audio, double hz) {
  const double share = 1 - std::exp(-kTurn * hz / kSampleRate);
  double first = 0;
  double second = 0;
  for (float& sample : audio) {
    first += share * (sample + 1e-20 - first);
    second += share * (sample + 2e-20 - first - second);
    sample = static_cast<float>(sample - first - second);
  }
}

void low_pass(Audio& audio, double hz, Random& random) { convolve(audio, draw_low_pass(hz, random)); }

void compress(std::span<float> audio, double strength, double release) {
  constexpr Samples kFrame = 64;
  const double floor = peak(audio) * from_decibels(-40);
  const double memory = std::exp(-to_seconds(kFrame) / release);
  double level = floor;
  double gain = 0;
  for (const auto frame : std::views::chunk(audio, kFrame)) {
    level = std::max({floor, level * memory, rms(frame)});
    const double wanted = std::pow(level, -strength);
    const double step = gain > 0 ? (wanted - gain) / kFrame : 0;
    if (gain == 0) gain = wanted;
    for (float& sample : frame) sample *= static_cast<float>(gain += step);
  }
}

Audio room_response(Random& random) {
  const double decay = random.log_uniform(0.12, 1.2);  // by 60 dB
  Audio response(to_samples(std::min(decay, 0.9)));
  std::minstd_rand white(random.bits());
  const double fade = from_decibels(-60 / (decay * kSampleRate));
  const double dulling = random.uniform(0, 0.9);
  double gain = 1;
  double state = 0;
  for (float& sample : std::span(response).subspan(to_samples(random.uniform(0.003, 0.02)))) {
    gain *= fade;
    state +=
        (1 - dulling * (1 - gain)) * (static_cast<double>(white()) / std::minstd_rand::max() - 0.5 - state);
    sample = static_cast<float>(gain * state);
  }
  amplify(response, from_decibels(random.uniform(-8, 8)) / (rms(response) * std::sqrt(response.size())));
  for (std::int64_t echoes = random.below(8); echoes > 0; --echoes) {
    const Samples delay = to_samples(random.uniform(0.003, 0.05));
    response[delay] += static_cast<float>(random.uniform(-0.5, 0.5));
  }
  response[0] = 1;
  return response;
}

void reverberate(Audio& audio, std::span<const float> response, double wetness) {
  constexpr Samples kDirect = 40;
  const auto strongest = std::ranges::max_element(response, {}, [](float x) { return std::abs(x); });
  Audio tail(strongest,
             response.begin() + std::min(std::ssize(response), strongest - response.begin() + kSampleRate));
  if (std::ssize(tail) <= kDirect) return;
  amplify(std::span(tail).subspan(kDirect), wetness);
  const double level = rms(audio);
  convolve(audio, std::move(tail));
  amplify(audio, level / rms(audio));
}

void narrow_band(Audio& audio, bool a_law, Random& random) {
  const auto resample = [&] { low_pass(audio, random.uniform(3500, 4050), random); };
  resample();
  for (std::size_t i = 0; i < audio.size(); ++i)
    audio[i] = i % 2 == 1 ? 0 : 2 * (a_law ? quantise_a_law(audio[i]) : audio[i]);
  resample();
}

Audio room_tone(Samples length, Random& random) {
  Audio tone(length);
  const double memory = 1 - random.log_uniform(0.01, 1);
  std::minstd_rand white(random.bits());
  double state = 0;
  for (float& sample : tone) {
    state = memory * state + static_cast<double>(white()) / std::minstd_rand::max() - 0.5;
    sample = static_cast<float>(state);
  }
  if (!random.chance(0.4)) return tone;

  amplify(tone, from_decibels(random.uniform(-80, 0)) / rms(tone));
  const double mains = random.chance(0.5) ? 50 : 60;
  const double fall = random.uniform(1, 3);
  for (std::int64_t harmonic = 1 + random.below(6); harmonic > 0; --harmonic) {
    const auto n = static_cast<double>(harmonic);
    const std::complex turn = std::polar(1.0, kTurn * n * mains / kSampleRate);
    std::complex phase = std::polar(std::pow(n, -fall), random.uniform(0, kTurn));
    for (float& sample : tone) {
      sample += static_cast<float>(phase.real());
      phase *= turn;
    }
  }
  return tone;
}

}  // namespace sed::training
