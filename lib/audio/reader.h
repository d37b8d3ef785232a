#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace sed::audio {

struct Layout {
  int rate = 0, channels = 0;

  bool operator==(const Layout&) const = default;
};

/// Decodes a recording. Its errors and notes are sentences that call the file "it".
class Reader {
 public:
  /// With libsndfile where that reads all of it, and else with GStreamer, if the build has it.
  static std::unique_ptr<Reader> open(const std::filesystem::path& path);

  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  /// The next frames, interleaved, until the next call. Empty at the end. Holes in a file's time are silence.
  virtual std::span<const float> read() = 0;
  /// Before the first read().
  virtual void seek(std::int64_t frame) = 0;

  Layout layout;
  /// Its length by its header; 0 if that does not say.
  std::int64_t frames = 0;
  bool frames_are_exact = false;
  /// What the user should know about how it is read. read() may add more.
  std::vector<std::string> notes;
};

}  // namespace sed::audio
