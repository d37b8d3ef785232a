#include "audio/riff.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "common/files.h"

namespace sed::audio {
namespace {

constexpr std::size_t kMostChunks = 256;

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const unsigned char byte : bytes | std::views::reverse) value = value << 8 | byte;
  return value;
}

}  // namespace

std::vector<Chunk> riff_chunks(const std::filesystem::path& path) {
  const std::string start = read_part(path, 36);
  const bool is_long = start.starts_with("RF64");
  if (start.size() < 36 || (!is_long && !start.starts_with("RIFF")) || start.substr(8, 4) != "WAVE")
    return {};
  const std::uint64_t file_size = std::filesystem::file_size(path);

  const auto chunk_at = [&](std::uint64_t offset) -> std::optional<Chunk> {
    const std::string header = read_part(path, 8, offset);
    if (header.size() < 8) return std::nullopt;
    Chunk chunk{header.substr(0, 4), offset + 8, little_endian(header.substr(4))};
    if (chunk.id == "data")
      chunk.size = std::min(is_long ? little_endian(start.substr(28)) : chunk.size, file_size - chunk.offset);
    const bool is_name = std::ranges::all_of(chunk.id, [](char c) { return c >= ' ' && c <= '~'; });
    if (!is_name || chunk.id == "RIFF" || chunk.size > file_size - chunk.offset) return std::nullopt;
    return chunk;
  };
  std::vector<Chunk> chunks;
  for (auto chunk = chunk_at(12); chunk && chunks.size() < kMostChunks;) {
    chunks.push_back(*chunk);
    // A chunk of odd size is padded, though not by every writer.
    const std::uint64_t end = chunk->offset + chunk->size;
    chunk = chunk_at(end + end % 2).or_else([&] { return chunk_at(end); });
  }
  return chunks;
}

}  // namespace sed::audio
