#include "features/log_mel.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/fft_rfft.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>

#include "common/exit_gate.h"
#include "common/thread_limit.h"

namespace sed {
namespace {

constexpr std::int64_t kSamplesAtOnce = 1 << 16;  // keeps the transform in the cache

/// Adds `weight` times each frame's power spectrum to `power`.
void add_power(const FrontEnd& front_end, const FilterBank& bank, const float* samples, std::int64_t frames,
               float weight, std::span<float> power) {
  const at::Tensor windowed = at::empty({frames, front_end.fft_size}, at::kFloat);
  auto* to = windowed.data_ptr<float>();
  for (std::int64_t frame = 0; frame < frames; ++frame) {
    to = std::transform(bank.window.begin(), bank.window.end(), samples + frame * front_end.hop, to,
                        std::multiplies());
  }
  const at::Tensor spectrum = at::fft_rfft(windowed).contiguous();
  const auto* parts = static_cast<const float*>(spectrum.const_data_ptr());
  for (std::size_t i = 0; i < power.size(); ++i) {
    power[i] += weight * (parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1]);
  }
}

}  // namespace

void log_mel(const FrontEnd& front_end, const FilterBank& bank, std::span<const float* const> channels,
             std::span<float> output) {
  const ExitGate gate;
  const ThreadLimit one_thread(1);
  const c10::InferenceMode inference;
  const std::int64_t total = std::ssize(output) / front_end.bands;
  const std::int64_t at_once = kSamplesAtOnce / front_end.fft_size;
  std::vector<float> power;
  for (std::int64_t first = 0; first < total; first += at_once) {
    const std::int64_t frames = std::min(at_once, total - first);
    power.assign(frames * bank.filters.depth(), 0.0F);
    for (const float* channel : channels) {
      add_power(front_end, bank, channel + first * front_end.hop, frames,
                1.0F / static_cast<float>(channels.size()), power);
    }
    if (bank.magnitude) std::ranges::transform(power, power.begin(), [](float x) { return std::sqrt(x); });
    kernels::convolve(power.data(), {.frames = frames, .channels = bank.filters.depth()}, bank.filters,
                      kernels::Activation::none, output.data() + first * front_end.bands);
  }
  kernels::take_logarithm(output, bank.log);
}

}  // namespace sed
