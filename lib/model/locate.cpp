#include "model/locate.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "common/fail.h"
#include "common/files.h"
#include "config.h"
#include "sed/names.h"

namespace sed {
namespace fs = std::filesystem;
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  return value != nullptr ? value : "";
}

std::vector<fs::path> users_folders() {
  std::vector<fs::path> folders;
  std::istringstream list(environment("SED_MODEL_PATH"));
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

bool is_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

}  // namespace

fs::path library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&environment), &library);
  return fs::weakly_canonical(library.dli_fname).parent_path();
}

std::vector<fs::path> model_folders() {
  std::vector<fs::path> folders = users_folders();
  folders.push_back(library_folder() / SED_MODELS_FROM_LIBDIR);
  return folders;
}

fs::path find_model(const std::string& name_or_folder) {
  const auto is_model = [](const fs::path& folder) { return is_file(folder / Manifest::kFileName); };
  const bool is_name = name_or_folder.find('/') == std::string::npos && !name_or_folder.starts_with('.');
  const std::vector<fs::path> folders = is_name ? model_folders() : std::vector<fs::path>();

  for (const fs::path& folder : folders) {
    if (is_model(folder / name_or_folder)) return fs::canonical(folder / name_or_folder);
  }
  if (is_model(name_or_folder)) return fs::canonical(fs::absolute(fs::path(name_or_folder) / "."));
  if (is_name) {
    std::set<std::string> names;
    for (const fs::path& folder : folders) {
      std::error_code unreadable;
      for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
        if (is_model(entry.path())) names.insert(entry.path().filename());
      }
    }
    index_of("model", name_or_folder, std::vector(names.begin(), names.end()));
  }
  fail("\"{}\" is not a model: there is no {} in it.", name_or_folder, Manifest::kFileName);
}

fs::path file_inside(const fs::path& folder, const std::string& name) {
  std::error_code missing;
  const fs::path target = fs::canonical(folder / name, missing);
  if (!missing && target.parent_path() != fs::canonical(folder)) {
    fail("\"{}\" is a link to a file outside the model's folder.", (folder / name).native());
  }
  return folder / name;
}

fs::path cache_path(const Backbone& backbone) {
  const std::string cache = environment("XDG_CACHE_HOME");
  const fs::path root = cache.empty() ? fs::path(environment("HOME")) / ".cache" : fs::path(cache);
  // Named for its content, so that one model cannot replace another's backbone.
  return root / "gst-sed" / (backbone.sha256.substr(0, 16) + "-" + backbone.file);
}

std::optional<fs::path> find_backbone(const Backbone& backbone) {
  std::vector<fs::path> candidates = users_folders();
  for (fs::path& candidate : candidates) candidate /= backbone.file;
  candidates.push_back(cache_path(backbone));
  for (const fs::path& path : candidates) {
    if (is_file(path) && sha256(MappedFile(path).bytes()) == backbone.sha256) return path;
  }
  return std::nullopt;
}

fs::path locate(const Backbone& backbone) {
  if (const auto path = find_backbone(backbone)) return *path;
  throw MissingBackbone(std::format("There is no intact copy of the backbone {}", backbone.file));
}

}  // namespace sed
