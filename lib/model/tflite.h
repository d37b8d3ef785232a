#pragma once

#include <filesystem>

#include "model/arrays.h"

namespace sed {

/// The weights of a TensorFlow Lite network that is a chain of int8 layers, such as YAMNet. They come as
/// floats in LibTorch's layout, named `layers.<position>.weight` and `layers.<position>.bias`.
Arrays read_tflite(const std::filesystem::path& path);

/// The lines of the first file in the zip archive that trails a TensorFlow Lite model.
std::vector<std::string> read_tflite_labels(const std::filesystem::path& path);

}  // namespace sed
