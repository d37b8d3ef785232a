#pragma once

#include <filesystem>
#include <optional>

#include "model/manifest.h"
#include "sed/error.h"

namespace sed {

/// Where libsedcore itself lies. Its models and its CUDA module are found from there, so an installation can
/// move.
std::filesystem::path library_folder();

/// Where models and recipes are looked for by name, in order.
std::vector<std::filesystem::path> model_folders();

/// `folder / name`, unless that is a link to somewhere outside the folder.
std::filesystem::path file_inside(const std::filesystem::path& folder, const std::string& name);

/// Where the user's cache keeps a backbone.
std::filesystem::path cache_path(const Backbone& backbone);

/// The first copy with the right SHA-256, in the folders of SED_MODEL_PATH and then in the cache.
std::optional<std::filesystem::path> find_backbone(const Backbone& backbone);

/// Whoever knows the model or recipe that needs it adds the command that downloads it.
class MissingBackbone : public Error {
 public:
  using Error::Error;
};

/// Like find_backbone(), but a missing one is an error.
std::filesystem::path locate(const Backbone& backbone);

}  // namespace sed
