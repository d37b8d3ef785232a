#pragma once

#include <string>

namespace sed {

struct DeviceChoice {
  /// "cpu" or "cuda:N".
  std::string name;
  /// A sentence for the user, if "auto" found an NVIDIA driver and took the CPU all the same.
  std::string warning;
};

/// What Engine::open() makes of a device's name.
DeviceChoice choose_device(const std::string& name);

}  // namespace sed
