#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "sed/samples.h"

namespace sed::training {

/// Mono, at kSampleRate.
using Audio = std::vector<float>;

inline constexpr Samples kWhole = INT64_MAX / kSampleRate;

bool is_audio_file(const std::filesystem::path& path);
/// The audio files below a folder, in order, without hidden ones.
std::vector<std::filesystem::path> audio_files_in(const std::filesystem::path& folder);

/// Reads only the header. A file that cannot be read is an Error.
Samples audio_length(const std::filesystem::path& path);
/// Hands `take` at most `length` from `begin` on, piece by piece, as interleaved samples and their channel
/// count.
void stream_audio(const std::filesystem::path& path,
                  const std::function<void(std::span<const float>, int)>& take, Samples begin = 0,
                  Samples length = kWhole);
/// At most `length` from `begin` on. Channels are averaged, those of opposite polarity turned over first.
Audio read_audio(const std::filesystem::path& path, Samples begin = 0, Samples length = kWhole);
void write_wav(const std::filesystem::path& path, std::span<const float> audio);

}  // namespace sed::training
