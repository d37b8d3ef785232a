#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sed::audio {

struct Chunk {
  std::string id;
  /// Of its content, in bytes.
  std::uint64_t offset = 0, size = 0;
};

/// The chunks of a WAV or RF64 file, up to the first bytes that are none. Empty for any other file.
std::vector<Chunk> riff_chunks(const std::filesystem::path& path);

}  // namespace sed::audio
