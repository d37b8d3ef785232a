#include "training/data/audio_file.h"

#include <soxr.h>

#include <algorithm>
#include <memory>
#include <sndfile.hh>

#include "audio/find.h"
#include "audio/reader.h"
#include "common/fail.h"
#include "common/files.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

/// Runs one of a Reader's calls, whose errors do not name the file.
auto naming(const fs::path& path, const auto& call) try { return call(); } catch (const Error& error) {
  if (!fs::exists(path)) fail("The audio file \"{}\" does not exist.", path.native());
  fail("Cannot read the audio file \"{}\": {}", path.native(), error.what());
}

std::unique_ptr<audio::Reader> open_audio(const fs::path& path) {
  return naming(path, [&] { return audio::Reader::open(path); });
}

std::span<const float> next_piece(audio::Reader& reader, const fs::path& path) {
  return naming(path, [&] { return reader.read(); });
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

std::vector<fs::path> audio_files_in(const fs::path& folder) { return audio::find_recordings(folder).files; }

std::vector<std::string> audio_notes(const fs::path& path) { return open_audio(path)->notes; }

Samples audio_length(const fs::path& path) {
  const auto reader = open_audio(path);
  std::int64_t frames = reader->frames_are_exact ? reader->frames : 0;
  for (std::int64_t count = 1; !reader->frames_are_exact && count > 0; frames += count)
    count = std::ssize(next_piece(*reader, path)) / reader->layout.channels;
  return to_samples(static_cast<double>(frames) / reader->layout.rate);
}

void stream_audio(const fs::path& path, const std::function<void(std::span<const float>, int)>& take,
                  Samples begin, Samples length) {
  const auto reader = open_audio(path);
  const auto [rate, channels] = reader->layout;
  const auto to_frames = [&](Samples samples) -> std::int64_t {
    return std::llround(to_seconds(samples) * rate);
  };
  if (begin > 0) naming(path, [&] { reader->seek(to_frames(begin)); });
  const std::unique_ptr<soxr, decltype(&soxr_delete)> resampler(
      rate == kSampleRate ? nullptr
                          : soxr_create(rate, kSampleRate, channels, nullptr, nullptr, nullptr, nullptr),
      soxr_delete);
  Audio resampled;
  for (std::int64_t left = to_frames(length), count = 1; count > 0; left -= count) {
    std::span<const float> piece = left > 0 ? next_piece(*reader, path) : std::span<const float>();
    count = std::min(left, std::ssize(piece) / channels);
    std::size_t made = count;
    if (resampler) {  // no input flushes it
      resampled.resize((count * kSampleRate / rate + to_samples(2)) * channels);
      soxr_process(resampler.get(), count > 0 ? piece.data() : nullptr, count, nullptr, resampled.data(),
                   resampled.size() / channels, &made);
      piece = resampled;
    }
    take(piece.first(made * channels), channels);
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
