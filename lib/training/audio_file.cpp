#include "training/audio_file.h"

#include <soxr.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <sndfile.hh>

#include "common/fail.h"
#include "common/files.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

SndfileHandle open_audio(const fs::path& path) {
  if (!fs::exists(path)) fail("The audio file \"{}\" does not exist.", path.native());
  SndfileHandle file(path.c_str());
  if (file.error() != 0) fail("Cannot read the audio file \"{}\": {}", path.native(), file.strError());
  return file;
}

Audio mix_down(Audio samples, std::size_t channels) {
  for (float& sample : samples) sample = std::isfinite(sample) ? sample : 0;
  if (channels == 1) return samples;
  Audio mono(samples.size() / channels);
  for (std::size_t c = 0; c < channels; ++c) {
    double agreement = 0;
    for (std::size_t i = 0; i < mono.size(); ++i) agreement += mono[i] * samples[i * channels + c];
    const float gain = (agreement < 0 ? -1.0F : 1.0F) / static_cast<float>(channels);
    for (std::size_t i = 0; i < mono.size(); ++i) mono[i] += gain * samples[i * channels + c];
  }
  return mono;
}

}  // namespace

bool is_audio_file(const fs::path& path) {
  constexpr std::array kExtensions{".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3",
                                   ".aif", ".aiff", ".au",  ".caf", ".w64"};
  return std::ranges::any_of(
      kExtensions, [&](const char* known) { return strcasecmp(known, path.extension().c_str()) == 0; });
}

std::vector<fs::path> audio_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
    const bool hidden = entry.path().filename().native().starts_with('.');
    if (!hidden && entry.is_regular_file() && is_audio_file(entry.path())) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Samples audio_length(const fs::path& path) {
  const SndfileHandle file = open_audio(path);
  return to_samples(static_cast<double>(file.frames()) / file.samplerate());
}

Audio read_audio(const fs::path& path, Samples begin, Samples length) {
  SndfileHandle file = open_audio(path);
  const auto to_frames = [&](Samples samples) {
    return std::llround(to_seconds(samples) * file.samplerate());
  };
  if (begin > 0) file.seek(to_frames(begin), SEEK_SET);
  const sf_count_t wanted = std::min<sf_count_t>(to_frames(length), file.frames());
  Audio samples(wanted * file.channels());
  samples.resize(file.readf(samples.data(), wanted) * file.channels());
  const Audio mono = mix_down(std::move(samples), file.channels());
  return file.samplerate() == kSampleRate ? mono : resample(mono, file.samplerate(), kSampleRate);
}

void write_wav(const fs::path& path, std::span<const float> audio) {
  AtomicFile file(path);
  {
    SndfileHandle wav(file.draft().c_str(), SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, kSampleRate);
    wav.command(SFC_SET_CLIPPING, nullptr, SF_TRUE);
    if (wav.write(audio.data(), std::ssize(audio)) != std::ssize(audio)) {
      fail("Cannot write to \"{}\": {}", path.native(), wav.strError());
    }
  }
  file.commit();
}

Audio resample(std::span<const float> audio, double from_rate, double to_rate) {
  Audio result(std::llround(static_cast<double>(audio.size()) * to_rate / from_rate));
  if (result.empty()) return result;
  if (const char* problem = soxr_oneshot(from_rate, to_rate, 1, audio.data(), audio.size(), nullptr,
                                         result.data(), result.size(), nullptr, nullptr, nullptr, nullptr)) {
    fail("Cannot resample from {} Hz: {}.", from_rate, problem);
  }
  return result;
}

}  // namespace sed::training
