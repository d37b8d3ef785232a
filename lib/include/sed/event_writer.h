#pragma once

#include <array>
#include <filesystem>
#include <limits>
#include <vector>

#include "sed/event.h"

namespace sed {

enum class Format { text, jsonl, tsv, audacity, vtt, csv, raven };
inline constexpr std::array kFormatNames{"text", "jsonl", "tsv", "audacity", "vtt", "csv", "raven"};

struct StatusRecord {
  std::string stream;
  std::string state;
  UtcTime time;
  double level = kSilentLevel;  // dBFS
  Samples lag = 0, skipped = 0;
  /// The highest scores, with their labels.
  std::vector<std::pair<std::string, double>> top;
  /// Every event that began before this has closed.
  Samples settled = 0;
  /// What listens, in words, if anyone says.
  std::string model, settings;
};

/// A file of audio that is whole.
struct ClipRecord {
  std::string stream;
  std::string location;
  /// Of the events in it.
  std::vector<std::uint64_t> ids;
  /// Where it lies in the stream.
  Samples onset = 0, offset = 0;
  std::optional<UtcTime> began;
};

/// Writes events to a file or a pipe, each line whole or not at all. A failed write is an Error.
/// Only text and JSON lines tell of onsets, status and clips; the other formats have one entry for each
/// closed event.
class EventWriter {
 public:
  /// "-" is standard output. What the file holds stays, until start() is told to replace it. `zone` is the
  /// time zone of CSV's local times, such as "Europe/Berlin"; empty is the system's.
  EventWriter(const std::filesystem::path& path, Format format, std::string zone = {});
  EventWriter(const EventWriter&) = delete;
  EventWriter& operator=(const EventWriter&) = delete;
  ~EventWriter();

  /// Writes the format's header unless the file has it. Only the first call counts.
  void start(bool append);
  /// Captions, and the tables of recordings (`append` false), wait for flush() to put them in order.
  void write(const Event& event);
  void write(const StatusRecord& status);
  void write(const ClipRecord& clip);

  /// Writes a stream's waiting events that began before `settled`, in order of onset.
  void flush(const std::string& stream, Samples settled = std::numeric_limits<Samples>::max());
  /// The same for all streams, one after another.
  void flush_before(Samples settled);
  void flush() { flush_before(std::numeric_limits<Samples>::max()); }

 private:
  void open_file();
  void put(const Event& event);
  void put(std::string_view text);

  std::filesystem::path path_;
  std::string name_;
  Format format_;
  std::string zone_;
  int descriptor_ = -1;
  bool started_ = false;
  bool sorts_ = false;
  std::int64_t entries_ = 0;
  std::vector<Event> held_;
};

}  // namespace sed
