#pragma once

#include <c10/core/Device.h>

#include <string>

namespace sed {

/// The device that "auto", "cpu", "cuda" or "cuda:N" stands for. LibTorch's CUDA libraries are loaded only
/// where there is a driver. "auto" settles for the CPU; the others never do.
c10::Device open_device(const std::string& name);

}  // namespace sed
