#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sed::test {

/// Writes a model of ten classes, c0 to c9, with seeded weights. A member is an architecture, and after a
/// space its options. `settings` are the first lines of model.toml. Returns the folder.
std::filesystem::path write_seeded_model(const std::filesystem::path& folder,
                                         const std::vector<std::string>& members,
                                         const std::string& settings = "");

/// A model built by hand, whose classes "Low" and "High, \"shrill\"" sound in each 80 ms that hold a tone of
/// kLow or kHigh. It has a hop of 160 ms; the second class has a long look-ahead and a long median.
const std::string& tone_model();
inline constexpr const char* kShrill = "High, \"shrill\"";
/// How far its times may be from a tone's, in seconds.
inline constexpr double kToneTolerance = 0.11;

}  // namespace sed::test
