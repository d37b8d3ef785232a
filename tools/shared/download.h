#pragma once

#include <filesystem>

namespace sed::tools {

/// Downloads into the user's cache each backbone that a model.toml or a recipe names and that is not at hand.
/// A file appears there only whole and with the right checksum.
void pull_backbones(const std::filesystem::path& toml_file);

}  // namespace sed::tools
