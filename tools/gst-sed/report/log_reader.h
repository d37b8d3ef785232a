#pragma once

#include "gst-sed/report/findings.h"

namespace sed::tools {

/// Adds what a log of JSON lines tells, under the input's classes and rules. Those may name `known_labels`
/// besides the log's own. Returns a sentence if some lines could not be read, and throws if none could.
std::string read_log(const Input& log, const std::vector<std::string>& known_labels, Findings& findings);

std::optional<UtcTime> first_time_in(const std::filesystem::path& log);

}  // namespace sed::tools
