#pragma once

// The files that gst-sed names itself, one for each input, in the folders of --scores and --labels.

#include "gst-sed/input.h"

namespace sed::tools {

/// Names each input's files. An input gets a problem if one of them would replace a file that was not made
/// from it, or that someone has changed since.
void name_own_files(std::vector<Input>& inputs);

/// Notes in the folder that `file`, as it is now, was made from `input`.
void claim(const std::filesystem::path& folder, const std::filesystem::path& file, const Input& input);

Format labels_format_of(const Input& input);
/// The one that a file's extension stands for.
std::optional<Format> format_named_by(const std::filesystem::path& path);

}  // namespace sed::tools
