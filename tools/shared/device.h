#pragma once

#include "sed/device.h"
#include "shared/status_line.h"

namespace sed::tools {

/// The device that `name` stands for. Tells the user if a GPU is passed over.
inline std::string settle_device(const std::string& name) {
  const DeviceChoice choice = choose_device(name);
  if (!choice.warning.empty()) StatusLine().note(choice.warning);
  return choice.name;
}

}  // namespace sed::tools
