#pragma once

#include <filesystem>

#include "model/arrays.h"

namespace sed {

/// Checks the layout, and the checksum if the file was written here.
Arrays read_safetensors(const std::filesystem::path& path);

/// Replaces `path` atomically. The metadata gains the SHA-256 of the arrays.
void write_safetensors(const std::filesystem::path& path, const Arrays& content);

}  // namespace sed
