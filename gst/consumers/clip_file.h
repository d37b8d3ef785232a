#pragma once

#include <FLAC/stream_encoder.h>

#include <memory>
#include <span>

#include "common/files.h"
#include "sed/event.h"

namespace sed::gst {

struct ClipFormat {
  int rate = 0, channels = 0, bits = 0;

  bool operator==(const ClipFormat&) const = default;
};

/// A file name, without its extension, from the event's stream, its label and the time of its onset.
std::string clip_name(const Event& event, const std::string& zone);

/// A FLAC file that appears whole, on commit(), or not at all. It replaces no other file.
class ClipFile {
 public:
  /// Throws if the disk is nearly full.
  ClipFile(const std::filesystem::path& folder, const std::string& name, ClipFormat format);
  ClipFile(const ClipFile&) = delete;
  ClipFile& operator=(const ClipFile&) = delete;
  ~ClipFile();

  /// Interleaved samples.
  void write(std::span<const std::int32_t> samples);
  /// Returns its path.
  const std::filesystem::path& commit();

 private:
  int channels_;
  std::shared_ptr<const std::filesystem::path> path_;  // reserved while this lives
  AtomicFile file_;
  // The encoder reads the tags until it is finished.
  std::unique_ptr<FLAC__StreamMetadata, void (*)(FLAC__StreamMetadata*)> tags_;
  std::unique_ptr<FLAC__StreamEncoder, void (*)(FLAC__StreamEncoder*)> encoder_;
};

}  // namespace sed::gst
