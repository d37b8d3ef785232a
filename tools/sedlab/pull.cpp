#include <format>
#include <print>

#include "sed/error.h"
#include "sedlab/commands.h"
#include "sedlab/subject.h"
#include "shared/download.h"
#include "training/recipe.h"

namespace sed::tools {

std::filesystem::path find_model_or_recipe(const std::string& name) {
  if (name.ends_with(".toml")) return name;
  try {
    return find_model(name) / Manifest::kFileName;
  } catch (const Error& no_model) {
    try {
      return training::find_recipe(name);
    } catch (const Error& no_recipe) {
      throw Error(std::format("{} {}", no_model.what(), no_recipe.what()));
    }
  }
}

void PullCommand::run() const {
  for (const std::string& name : names) {
    const std::filesystem::path file = find_model_or_recipe(name);
    pull_backbones(file);
    if (const Table table = Table::load(file); table.has("include"))
      pull_backbones(file.parent_path() / table.text("include"));
    std::println("{} has all that it needs.", name);
  }
}

}  // namespace sed::tools
