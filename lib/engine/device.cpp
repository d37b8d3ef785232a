#include "engine/device.h"

#include <dlfcn.h>

#include <charconv>

#include "common/fail.h"
#include "engine/cuda_module.h"
#include "model/locate.h"
#include "sed/device.h"

namespace sed {
namespace {

bool has_driver() { return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr; }

Device open_gpu(c10::DeviceIndex index) {
  if (!has_driver()) fail("CUDA is not available: there is no NVIDIA driver.");
  void* module = dlopen((library_folder() / "libsedcuda.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr) fail("CUDA is not available: {}.", dlerror());  // NOLINT(concurrency-mt-unsafe)
  const auto open = reinterpret_cast<decltype(&sed_cuda_open)>(dlsym(module, "sed_cuda_open"));
  Device gpu{{.device = {c10::kCUDA, index}, .precision = at::kHalf}};
  if (const char* problem = open(index, &gpu.recorder)) fail("CUDA is not available: {}", problem);
  return gpu;
}

/// Sets `warning` if "auto" passes over a GPU.
Device open_device(const std::string& name, std::string& warning) {
  if (name == "cpu" || (name == "auto" && !has_driver())) return {};
  c10::DeviceIndex index = 0;
  const char* end = name.data() + name.size();
  const bool numbered = name.starts_with("cuda:") && name.size() > 5 && name.size() < 8 &&
                        std::from_chars(name.data() + 5, end, index).ptr == end && index >= 0;
  if (name != "auto" && name != "cuda" && !numbered) {
    fail("Unknown device \"{}\"; choose from auto, cpu, cuda and cuda:N.", name);
  }
  try {
    return open_gpu(index);
  } catch (const Error& error) {
    if (name != "auto") throw;
    warning = std::format("Running on the CPU. {}", error.what());
    return {};
  }
}

}  // namespace

Device open_device(const std::string& name) {
  std::string warning;
  return open_device(name, warning);
}

DeviceChoice choose_device(const std::string& name) {
  DeviceChoice choice;
  choice.name = open_device(name, choice.warning).placement.device.str();
  return choice;
}

}  // namespace sed
