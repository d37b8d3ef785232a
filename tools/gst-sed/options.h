#pragma once

#include "gst-sed/input.h"

namespace sed::tools {

struct Options {
  /// Folders are not expanded yet.
  std::vector<Input> inputs;
  std::string config_file;
  int jobs = 0;
  bool list_microphones = false;
};

/// Exits for --help and --version.
Options read_options(int argc, char** argv);

}  // namespace sed::tools
