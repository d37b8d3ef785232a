#pragma once

#include <string>

#include "engine/recorder.h"
#include "nets/weights.h"
#include "sed/error.h"

namespace sed {

struct Device {
  nets::Placement placement;
  Recorder recorder = {};
  /// A sentence for the user, if it stands in for a GPU.
  std::string warning = {};

  /// The CPU, for a GPU that has failed so.
  static Device instead(const Error& error);
};

/// The device that "auto", "cpu", "cuda" or "cuda:N" stands for. LibTorch's CUDA libraries are loaded only
/// where there is a driver. "auto" settles for the CPU; the others never do.
Device open_device(const std::string& name);

}  // namespace sed
