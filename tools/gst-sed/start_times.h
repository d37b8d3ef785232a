#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sed/event.h"

namespace sed::tools {

/// What a written time may mean. One that names no zone has two readings in the hour that the clocks repeat.
struct Readings {
  std::vector<UtcTime> times;
  /// Why there is not just one, unless nothing like a time was written.
  std::string doubt;
};

/// As in "2026-12-14 22:30:00" or "2026-12-14T21:30:00.5Z". `zone` is for a time that names none.
Readings read_time(const std::string& text, const std::string& zone);

/// When a recording began, by its metadata (GUANO, AudioMoth, BWF) or else by its name.
Readings start_of(const std::filesystem::path& path, const std::string& zone);

}  // namespace sed::tools
