#pragma once

#include "sed/device.h"
#include "shared/status_line.h"

namespace sed::tools {

/// Tells the user if a GPU is passed over. "auto" stays where it found one, since a model may yet fail on it.
inline std::string settle_device(const std::string& name) {
  const DeviceChoice choice = choose_device(name);
  if (!choice.warning.empty()) StatusLine().note(choice.warning);
  return choice.name == "cpu" ? choice.name : name;
}

}  // namespace sed::tools
