#include "engine/device.h"

#include <dlfcn.h>

#include <charconv>

#include "common/fail.h"
#include "engine/cuda_module.h"
#include "model/locate.h"
#include "sed/device.h"

namespace sed {
namespace {

bool has_driver() {
  static const bool kFound = dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
  return kFound;
}

Device open_gpu(c10::DeviceIndex index) {
  if (!has_driver()) fail("CUDA is not available: there is no NVIDIA driver.");
  void* module = dlopen((library_folder() / "libsedcuda.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr) fail("CUDA is not available: {}.", dlerror());  // NOLINT(concurrency-mt-unsafe)
  const auto open = reinterpret_cast<decltype(&sed_cuda_open)>(dlsym(module, "sed_cuda_open"));
  Device gpu{{.device = {c10::kCUDA, index}, .precision = at::kHalf}};
  if (const char* problem = open(index, &gpu.recorder)) fail("CUDA is not available: {}", problem);
  return gpu;
}

}  // namespace

Device open_device(const std::string& name) {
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
    return Device::instead(error);
  }
}

Device Device::instead(const Error& error) {
  return {.warning = std::format("Running on the CPU. {}", error.what())};
}

DeviceChoice choose_device(const std::string& name) {
  const Device device = open_device(name);
  return {device.placement.device.str(), device.warning};
}

}  // namespace sed
