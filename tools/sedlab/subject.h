#pragma once

#include <filesystem>
#include <string>

namespace sed::tools {

/// The model.toml of the model with this name or folder, or else the recipe with this name or file.
std::filesystem::path find_model_or_recipe(const std::string& name);

}  // namespace sed::tools
