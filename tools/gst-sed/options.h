#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sed/event_writer.h"

namespace sed::tools {

/// One input, with every option that applies to it. Times are in seconds.
struct Input {
  enum class Kind { file, uri, microphone, demo };

  Kind kind = Kind::file;
  /// A path, a URI, or a microphone's ID. A URI may hold a password.
  std::string address;
  std::string name;

  std::string model, device;
  int threads = 0;
  int channel = -1;
  std::optional<double> hop, lookahead;
  double hold = 0, min_duration = 0, status_interval = 0;
  std::vector<std::string> classes, thresholds;
  bool live_settings = false;

  Format format = Format::text;
  std::string output, scores_folder, plot;
  /// Its own file in `scores_folder`.
  std::string scores_file;

  /// A camera or a microphone, which runs until it is stopped.
  bool is_live() const;
};

struct Options {
  /// Folders are not expanded yet.
  std::vector<Input> inputs;
  int jobs = 0;
  bool list_microphones = false;
};

/// Exits for --help and --version, and on bad syntax.
Options read_options(int argc, char** argv);

}  // namespace sed::tools
