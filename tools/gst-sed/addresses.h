#pragma once

#include "gst-sed/options.h"

namespace sed::tools {

/// Sets an input's kind, address and default name from what the user wrote.
void set_address(Input& input, const std::string& address);

/// `text` without any URI's credentials and query, and without those of `uri` wherever they stand.
std::string without_secrets(std::string text, const std::string& uri);

/// Replaces each folder by the media files below it, and gives each input its scores file. Throws if two
/// inputs would overwrite each other's output, or an output would overwrite an input.
std::vector<Input> expand(const std::vector<Input>& inputs);

}  // namespace sed::tools
