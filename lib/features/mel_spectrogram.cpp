#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "common/fail.h"
#include "features/filter_bank.h"
#include "sed/features.h"

namespace sed {
namespace {

constexpr float kLoudest = 1e4F;  // 80 dB over full scale; more could overflow a power spectrum

float to_level(double power) { return std::max(kSilentLevel, 10 * std::log10(static_cast<float>(power))); }

/// Of kLevelStep samples. The sums run in lanes, so that they can be vectorised, and from the first sample,
/// so that a large offset costs no precision.
float variance(const float* samples) {
  constexpr int kLanes = 16;
  std::array<float, kLanes> sums{};
  std::array<float, kLanes> squares{};
  for (int i = 0; i < kLevelStep; i += kLanes) {
    for (int lane = 0; lane < kLanes; ++lane) {
      const float value = samples[i + lane] - samples[0];
      sums[lane] += value;
      squares[lane] += value * value;
    }
  }
  const float mean = std::reduce(sums.begin(), sums.end()) / kLevelStep;
  return std::reduce(squares.begin(), squares.end()) / kLevelStep - mean * mean;
}

/// The sample that stands at `position` when a stream is mirrored about its first and last samples.
Samples mirrored(Samples position, Samples length) {
  const Samples period = std::max<Samples>(1, 2 * (length - 1));
  const Samples folded = std::abs(position) % period;
  return folded < length ? folded : period - folded;
}

}  // namespace

struct MelSpectrogram::State {
  Settings settings;
  std::vector<const kernels::LogMel*> banks;
  Samples margin = kLevelStep / 2;
  double power = 0;
  bool saw_invalid_samples = false;

  // For each channel heard, the samples from `origin` on. Before the stream's start lies room for its mirror.
  std::vector<std::vector<float>> audio;
  Samples origin = 0;
  Samples received = 0;
  Samples emitted = 0;

  void append(std::span<const float> samples) {
    const std::size_t count = samples.size() / settings.channels;
    int invalid = 0;
    for (std::size_t c = 0; c < audio.size(); ++c) {
      const float* from = samples.data() + (settings.channel < 0 ? c : settings.channel);
      if (settings.channels == 1) {
        audio[c].insert(audio[c].end(), samples.begin(), samples.end());
      } else {
        audio[c].resize(audio[c].size() + count);
        for (std::size_t i = 0; float& sample : std::span(audio[c]).last(count))
          sample = from[i++ * settings.channels];
      }
      const std::span to = std::span(audio[c]).last(count);
      for (const float sample : to) invalid |= static_cast<int>(!(std::abs(sample) <= kLoudest));
      if (invalid == 0) continue;
      for (float& sample : to)
        sample = std::isfinite(sample) ? std::clamp(sample, -kLoudest, kLoudest) : 0.0F;
    }
    saw_invalid_samples |= invalid != 0;
    received += static_cast<Samples>(count);
  }

  void mirror(Samples begin, Samples end) {
    for (std::vector<float>& channel : audio) {
      channel.resize(std::max(std::ssize(channel), end - origin));
      for (Samples i = begin; i < end; ++i) channel[i - origin] = channel[mirrored(i, received) - origin];
    }
  }

  void measure_levels(Features& features) {
    double sum = 0;
    for (Samples i = units_covering(emitted, kLevelStep); i * kLevelStep < features.end; ++i) {
      float loudest = 0;
      for (const std::vector<float>& channel : audio)
        loudest = std::max(loudest, variance(channel.data() + (i * kLevelStep - kLevelStep / 2 - origin)));
      features.levels.push_back(to_level(loudest));
      sum += loudest;
    }
    if (!features.levels.empty()) power = sum / static_cast<double>(features.levels.size());
  }

  Features emit_until(Samples end) {
    Features features{emitted, std::max(emitted, end), std::vector<std::vector<float>>(banks.size())};
    if (end <= emitted) return features;
    if (emitted == 0) mirror(-margin, 0);
    for (std::size_t i = 0; i < banks.size(); ++i) {
      const FrontEnd& front_end = *settings.front_ends[i];
      const Samples first = units_covering(emitted, front_end.hop) * front_end.hop - front_end.fft_size / 2;
      std::vector<const float*> channels;
      for (const std::vector<float>& channel : audio) channels.push_back(channel.data() + (first - origin));
      features.frames[i].resize(front_end.frames_in(emitted, end) * front_end.bands);
      kernels::log_mel(*banks[i], channels, features.frames[i]);
    }
    measure_levels(features);
    for (std::vector<float>& channel : audio)
      channel.erase(channel.begin(), channel.begin() + (end - emitted));
    origin += end - emitted;
    emitted = end;
    return features;
  }

  /// How far the stream must have come for the frames before `end`.
  Samples needed_for(Samples end) const {
    Samples needed = std::max({end, margin + 1, (end - 1) / kLevelStep * kLevelStep + kLevelStep / 2});
    for (const FrontEnd* front_end : settings.front_ends) {
      needed = std::max(needed, (end - 1) / front_end->hop * front_end->hop + front_end->fft_size / 2);
    }
    return needed;
  }
};

MelSpectrogram::MelSpectrogram(Settings settings) : state_(std::make_unique<State>()) {
  if (settings.channels < 1 || settings.block < 1)
    fail("A spectrogram needs a channel and a block of some length.");
  if (settings.channel >= settings.channels) {
    fail("There is no channel {}: the audio has {}, counted from 0.", settings.channel, settings.channels);
  }
  for (const FrontEnd* front_end : settings.front_ends) {
    state_->banks.push_back(&filter_bank_of(*front_end));
    state_->margin = std::max<Samples>(state_->margin, front_end->fft_size / 2);
  }
  state_->settings = std::move(settings);
  reset();
}

MelSpectrogram::MelSpectrogram(MelSpectrogram&&) noexcept = default;
MelSpectrogram& MelSpectrogram::operator=(MelSpectrogram&&) noexcept = default;
MelSpectrogram::~MelSpectrogram() = default;

Features MelSpectrogram::push(std::span<const float> samples) {
  State& s = *state_;
  if (samples.size() % s.settings.channels != 0) {
    fail("{} samples do not divide among {} channels.", samples.size(), s.settings.channels);
  }
  s.append(samples);
  Samples end = s.received / s.settings.block * s.settings.block;
  while (end > s.emitted && s.needed_for(end) > s.received) end -= s.settings.block;
  return s.emit_until(end);
}

Features MelSpectrogram::drain() {
  State& s = *state_;
  if (s.received > 0) s.mirror(s.received, s.received + s.margin);
  Features features = s.emit_until(s.received);
  reset();
  return features;
}

void MelSpectrogram::reset() {
  State& s = *state_;
  // One sample more than the margin: the mirror at the end leaves out the last sample itself.
  s.origin = -s.margin - 1;
  s.audio.assign(s.settings.channel < 0 ? s.settings.channels : 1, std::vector<float>(-s.origin));
  s.received = s.emitted = 0;
}

Samples MelSpectrogram::latency() const { return state_->margin; }
double MelSpectrogram::level() const { return to_level(state_->power); }
bool MelSpectrogram::saw_invalid_samples() const { return state_->saw_invalid_samples; }

}  // namespace sed
