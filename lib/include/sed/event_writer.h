#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sed {

enum class Format { text, jsonl, tsv, audacity, vtt };

using UtcTime = std::chrono::sys_time<std::chrono::nanoseconds>;

/// An onset, or with `offset` set an offset. Times are in seconds of the stream.
struct EventRecord {
  std::string stream;
  std::uint64_t id = 0;
  std::string label;
  double score = 0;
  double onset = 0;
  std::optional<double> offset;
  std::string reason;
  /// Of this edge of the sound, for live streams.
  std::optional<UtcTime> time;
};

struct StatusRecord {
  std::string stream;
  std::string state;
  UtcTime time;
  double level = 0;  // dBFS
  double lag = 0, skipped = 0;
  /// The highest scores, with their labels.
  std::vector<std::pair<std::string, double>> top;
};

/// Writes events to a file or a pipe, each line whole and at once. A failed write is an Error.
/// Only text and JSON lines tell of onsets and status; the other formats have one entry for each closed
/// event.
class EventWriter {
 public:
  /// "-" is standard output. What the file holds stays, until start() is told to replace it.
  EventWriter(const std::filesystem::path& path, Format format);
  EventWriter(const EventWriter&) = delete;
  EventWriter& operator=(const EventWriter&) = delete;
  ~EventWriter();

  /// Writes the format's header unless the file has it. Only the first call counts.
  void start(bool append);
  void write(const EventRecord& event);
  void write(const StatusRecord& status);
  /// WebVTT cues must be in order, so those of a recording (`append` false) wait for this call at its end.
  void flush();

 private:
  void put(std::string_view text);

  std::string name_;
  Format format_;
  int descriptor_;
  bool is_standard_output_;
  bool started_ = false;
  bool sorts_ = false;
  std::vector<EventRecord> held_;
};

}  // namespace sed
