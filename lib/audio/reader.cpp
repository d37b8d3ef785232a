#include "audio/reader.h"

#include <unistd.h>

#include "audio/readers.h"
#include "common/fail.h"
#include "common/files.h"

namespace sed::audio {
namespace fs = std::filesystem;
namespace {

constexpr int kLowestRate = 1000, kHighestRate = 768'000, kMostChannels = 64;

/// libsndfile stops at the length that it guesses for an MP3, and after the first stream of an Ogg file.
bool needs_gstreamer(const fs::path& path) {
  constexpr std::size_t kSerialAt = 14, kSerialSize = 4, kLargestPage = 1 << 16;
  const std::string start = read_part(path, kSerialAt + kSerialSize);
  if (start.starts_with("ID3") || start.starts_with('\xFF')) return true;
  if (!start.starts_with("OggS")) return false;
  const std::string end =
      read_part(path, kLargestPage, std::max(fs::file_size(path), kLargestPage) - kLargestPage);
  const std::size_t page = end.rfind(std::string_view("OggS\0", 5));
  return page == std::string::npos || page + start.size() > end.size() ||
         !start.ends_with(end.substr(page + kSerialAt, kSerialSize));
}

}  // namespace

std::unique_ptr<Reader> Reader::open(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) fail("{}.", std::generic_category().message(errno));
  if (!fs::is_regular_file(path)) fail("It is not a regular file.");
  if (fs::is_empty(path)) fail("The file is empty.");

  const bool only_a_part = needs_gstreamer(path);
  std::unique_ptr<Reader> reader = kHasGStreamer && only_a_part ? nullptr : open_with_sndfile(path);
  if constexpr (kHasGStreamer) {
    if (!reader) reader = open_with_gstreamer(path);
  } else {
    if (!reader) fail("It is not in a format of libsndfile, and this build has no GStreamer to read others.");
    if (only_a_part) reader->notes.emplace_back("Without GStreamer, it may not be read to its end.");
  }
  const auto [rate, channels] = reader->layout;
  if (rate < kLowestRate || rate > kHighestRate)
    fail("Its rate is {} Hz, and must be from {} to {}.", rate, kLowestRate, kHighestRate);
  if (channels > kMostChannels) fail("It has {} channels, and may have {} at most.", channels, kMostChannels);
  return reader;
}

}  // namespace sed::audio
