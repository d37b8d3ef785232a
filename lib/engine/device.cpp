#include "engine/device.h"

#include <dlfcn.h>

#include <charconv>

#include "common/fail.h"
#include "engine/cuda_module.h"
#include "model/locate.h"

namespace sed {
namespace {

Device open_gpu(c10::DeviceIndex index) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) fail("CUDA is not available: there is no NVIDIA driver.");
  void* module = dlopen((library_folder() / "libsedcuda.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (module == nullptr) fail("CUDA is not available: {}.", dlerror());  // NOLINT(concurrency-mt-unsafe)
  const auto open = reinterpret_cast<decltype(&sed_cuda_open)>(dlsym(module, "sed_cuda_open"));
  Device gpu{{.device = {c10::kCUDA, index}, .precision = at::kHalf}};
  if (const char* problem = open(index, &gpu.recorder)) fail("CUDA is not available: {}", problem);
  return gpu;
}

}  // namespace

Device open_device(const std::string& name) {
  if (name == "cpu") return {};
  c10::DeviceIndex index = 0;
  const char* end = name.data() + name.size();
  const bool numbered = name.starts_with("cuda:") && name.size() > 5 && name.size() < 8 &&
                        std::from_chars(name.data() + 5, end, index).ptr == end && index >= 0;
  if (name != "auto" && name != "cuda" && !numbered) {
    fail("Unknown device \"{}\"; choose from auto, cpu, cuda and cuda:N.", name);
  }
  try {
    return open_gpu(index);
  } catch (const Error&) {
    if (name == "auto") return {};
    throw;
  }
}

}  // namespace sed
