#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "sed/samples.h"

namespace sed::training {

/// Mono, at kSampleRate.
using Audio = std::vector<float>;

inline constexpr Samples kWhole = INT64_MAX / kSampleRate;

/// As audio::find_recordings finds them, which also tells what it leaves out.
std::vector<std::filesystem::path> audio_files_in(const std::filesystem::path& folder);

/// What the user should know about how a file is read, such as that it has other tracks.
std::vector<std::string> audio_notes(const std::filesystem::path& path);
/// Reads only the header, if that is exact. A file that cannot be read is an Error.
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
