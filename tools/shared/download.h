#pragma once

#include <filesystem>
#include <functional>

namespace sed::tools {

/// Downloads into the user's cache each backbone that a model.toml or a recipe names and that is not at hand.
/// A file appears there only whole and with the right checksum. `cancelled` is polled meanwhile.
void pull_backbones(const std::filesystem::path& toml_file, const std::function<bool()>& cancelled);

}  // namespace sed::tools
