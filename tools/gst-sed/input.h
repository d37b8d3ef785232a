#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sed/event_writer.h"

namespace sed::tools {

struct BrokerSettings {
  /// Empty for no broker.
  std::string host;
  int port = 0;
  bool tls = false;
  std::string user, password, ca_file;
  /// This machine's part of each topic; empty for its own choice.
  std::string id;

  auto operator<=>(const BrokerSettings&) const = default;
};

/// One input, with every option that applies to it.
struct Input {
  /// A pipe is any path that is not a regular file. A log is one of JSON lines, read for a report.
  enum class Kind { file, pipe, uri, microphone, demo, log };
  /// Over HTTP, only the server's answer tells a file from a camera.
  enum class Pace { recording, live, unknown };

  Kind kind = Kind::file;
  Pace pace = Pace::recording;
  /// A path, a URI, or a microphone's ID. A URI may hold a password.
  std::string address;
  std::string name;
  /// The name of what the user gave, which for a file may be a folder above it.
  std::string origin;
  bool is_named = false, is_from_config = false;
  /// Why it cannot be used. It then fails in its turn, and the others go on.
  std::string problem;

  std::string model, device;
  int threads = 0;
  int channel = -1;
  std::optional<Samples> hop, lookahead;
  Samples status_interval = 0;
  /// But for the classes, each item is "[LABEL=]VALUE".
  std::vector<std::string> classes, thresholds, holds, min_durations, min_levels;
  bool live_settings = false, insecure = false;

  std::string zone;
  std::optional<UtcTime> start;
  bool join = false;
  /// It goes on where the input before it ends, in the same stream.
  bool follows = false;

  std::optional<Format> format;
  /// An empty `output` is none.
  std::string output, scores_folder, labels_folder, plot, report;
  /// Its own files in those folders.
  std::filesystem::path scores_file, labels_file;

  std::string clips_folder;
  Samples before = 0, after = 0;
  std::optional<double> keep_days, keep_megabytes;
  BrokerSettings broker;

  /// A camera or a microphone, which runs until it is stopped.
  bool is_live() const { return pace == Pace::live; }
};

}  // namespace sed::tools
