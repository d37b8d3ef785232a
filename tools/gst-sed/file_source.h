#pragma once

#include <atomic>
#include <mutex>
#include <span>

#include "audio/reader.h"
#include "gst-sed/source.h"

namespace sed::tools {

/// Plays files one after the other as one stream, with silence for the pauses between them. A bad file is
/// passed over.
class FileSource final : public Source {
 public:
  struct Part {
    /// Where it lies in the stream.
    Samples begin = 0, length = 0;
    bool is_whole = false;
    std::string problem;
    std::vector<std::string> notes;
  };

  FileSource(std::span<const Input> files, GstElement* detector);

  /// Begins a new stream, once the last has ended. Returns false if it cannot.
  bool go_on_with(std::span<const Input> files);

  /// Of a stream that has ended; 0 if it had no audio.
  int rate() const { return layout_.rate; }

  /// Those that have been begun.
  std::size_t parts() const;
  Part part(std::size_t index) const;
  /// The last part that begins at or before that time.
  std::size_t part_at(Samples time) const;
  /// The share of the last part that has been read.
  double progress() const { return progress_; }

 private:
  void feed();
  /// Returns false after the last file.
  bool open_next();
  /// Empty when the file has ended.
  std::span<const float> next_piece();
  void close_part(const std::string& problem);
  Samples to_stream(std::int64_t frames) const;

  std::span<const Input> files_;
  // Only the streaming thread uses these. They count frames.
  std::unique_ptr<audio::Reader> reader_;
  audio::Layout layout_;
  std::int64_t position_ = 0, pause_ = 0, read_ = 0;
  std::vector<float> silence_;

  std::atomic<double> progress_ = 0;
  mutable std::mutex mutex_;  // guards `parts_`, which only the streaming thread changes
  std::vector<Part> parts_;
};

}  // namespace sed::tools
