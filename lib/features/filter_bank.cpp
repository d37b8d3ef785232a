#include "features/filter_bank.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <numbers>

#include "sed/names.h"

namespace sed {
namespace {

enum class Window { hann, symmetric_hamming };

enum class Mel {
  htk,         // triangles that are straight in hertz, with a peak of 1
  tensorflow,  // the same corners, but straight in mels
  slaney,      // linear below 1 kHz; triangles of equal area
};

struct Definition {
  FrontEnd front_end;
  Window window;
  int window_size;
  bool magnitude;
  Mel mel;
  double low_hz, high_hz;
  kernels::LogMel::Scale log;
};

// These and the banks are never destroyed: streams may still be running while the process exits.
const std::array<Definition, 5>& definitions() {
  constexpr float kLog10 = std::numbers::log10e_v<float>;
  static const auto& kDefinitions = *new std::array<Definition, 5>{{
      {{"f64", 512, 160, 64}, Window::hann, 512, false, Mel::htk, 0, 8000, {10 * kLog10, 0, -100, 200}},
      // Its window confines a DC offset to the first two bins, and its filters begin above them.
      {{"f64-ac", 512, 160, 64}, Window::hann, 512, false, Mel::htk, 40, 8000, {10 * kLog10, 0, -100, 200}},
      {{"f128", 2048, 256, 128},
       Window::symmetric_hamming,
       2048,
       true,
       Mel::htk,
       0,
       8000,
       {20 * kLog10, 0, -50, 80}},
      {{"yamnet", 512, 160, 64}, Window::hann, 400, true, Mel::tensorflow, 125, 7500, {1, 0.001F, -100, 200}},
      {{"whisper", 400, 160, 80}, Window::hann, 400, false, Mel::slaney, 0, 8000, {kLog10, 0, -10, 200}},
  }};
  return kDefinitions;
}

const Definition& definition_named(std::string_view name) {
  std::vector<std::string> names;
  for (const Definition& definition : definitions()) names.push_back(definition.front_end.name);
  return definitions()[index_of("front end", name, names)];
}

std::vector<float> make_window(const Definition& d) {
  std::vector<float> window(d.front_end.fft_size);
  const bool hann = d.window == Window::hann;
  const double level = hann ? 0.5 : 0.54;
  const double period = hann ? d.window_size : d.window_size - 1;
  for (int i = 0; i < d.window_size; ++i) {
    window[(window.size() - d.window_size) / 2 + i] =
        static_cast<float>(level - (1 - level) * std::cos(2 * std::numbers::pi * i / period));
  }
  return window;
}

double to_mel(Mel mel, double hz) {
  if (mel != Mel::slaney) return 2595 * std::log10(1 + hz / 700);
  return hz < 1000 ? hz * 0.015 : 15 + 27 * std::log(hz / 1000) / std::log(6.4);
}

double to_hz(Mel mel, double mels) {
  if (mel != Mel::slaney) return 700 * (std::pow(10, mels / 2595) - 1);
  return mels < 15 ? mels / 0.015 : 1000 * std::pow(6.4, (mels - 15) / 27);
}

std::vector<kernels::LogMel::Filter> make_filters(const Definition& d) {
  const int bands = d.front_end.bands;
  const int bins = d.front_end.fft_size / 2 + 1;
  const auto on_axis = [&](double hz) { return d.mel == Mel::tensorflow ? to_mel(d.mel, hz) : hz; };
  const auto corner = [&](int index) {
    return on_axis(
        to_hz(d.mel, std::lerp(to_mel(d.mel, d.low_hz), to_mel(d.mel, d.high_hz), index / (bands + 1.0))));
  };
  std::vector<kernels::LogMel::Filter> filters(bands);
  for (int band = 0; band < bands; ++band) {
    const double low = corner(band);
    const double peak = corner(band + 1);
    const double high = corner(band + 2);
    const double height = d.mel == Mel::slaney ? 2 / (high - low) : 1;
    for (int bin = 0; bin < bins; ++bin) {
      const double x = on_axis(static_cast<double>(bin) * kSampleRate / d.front_end.fft_size);
      const double triangle = std::min((x - low) / (peak - low), (high - x) / (high - peak));
      if (triangle <= 0) continue;
      if (filters[band].weights.empty()) filters[band].first_bin = bin;
      filters[band].weights.push_back(static_cast<float>(height * triangle));
    }
  }
  return filters;
}

}  // namespace

const FrontEnd& FrontEnd::named(std::string_view name) { return definition_named(name).front_end; }

const kernels::LogMel& filter_bank_of(const FrontEnd& front_end) {
  static auto& banks = *new std::map<std::string, kernels::LogMel>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!banks.contains(front_end.name)) {
    const Definition& d = definition_named(front_end.name);
    banks.emplace(front_end.name,
                  kernels::LogMel{make_window(d), front_end.hop, kernels::FourierPlan(front_end.fft_size),
                                  d.magnitude, make_filters(d), d.log});
  }
  return banks.at(front_end.name);
}

}  // namespace sed
