#include "training/data/audio_file.h"

#include <soxr.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <memory>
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

void stream_audio(const fs::path& path, const std::function<void(std::span<const float>, int)>& take,
                  Samples begin, Samples length) {
  constexpr sf_count_t kPiece = 1 << 16;
  SndfileHandle file = open_audio(path);
  const int channels = file.channels();
  const auto to_frames = [&](Samples samples) {
    return std::llround(to_seconds(samples) * file.samplerate());
  };
  if (begin > 0) file.seek(to_frames(begin), SEEK_SET);
  const std::unique_ptr<soxr, decltype(&soxr_delete)> resampler(
      file.samplerate() == kSampleRate
          ? nullptr
          : soxr_create(file.samplerate(), kSampleRate, channels, nullptr, nullptr, nullptr, nullptr),
      soxr_delete);
  Audio piece(kPiece * channels);
  Audio resampled(resampler ? (kPiece * kSampleRate / file.samplerate() + kPiece) * channels : 0);
  for (sf_count_t left = to_frames(length), count = 1; count > 0; left -= count) {
    count = file.readf(piece.data(), std::min(kPiece, left));
    std::size_t made = count;
    if (resampler) {  // no input flushes it
      soxr_process(resampler.get(), count > 0 ? piece.data() : nullptr, count, nullptr, resampled.data(),
                   resampled.size() / channels, &made);
    }
    take(std::span(resampler ? resampled : piece).first(made * channels), channels);
  }
}

Audio read_audio(const fs::path& path, Samples begin, Samples length) {
  Audio samples;
  int channels = 1;
  const auto keep = [&](std::span<const float> piece, int count) {
    samples.insert(samples.end(), piece.begin(), piece.end());
    channels = count;
  };
  stream_audio(path, keep, begin, length);
  return mix_down(std::move(samples), channels);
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

}  // namespace sed::training
