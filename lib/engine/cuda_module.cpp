#include "engine/cuda_module.h"

#include <ATen/Context.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/ones.h>

#include <string>

const char* sed_cuda_check(int index) {
  thread_local std::string problem;
  try {
    const auto count = static_cast<int>(at::getNumGPUs());
    if (index < count) {
      at::ones({2}, at::Device(at::kCUDA, static_cast<at::DeviceIndex>(index))).sum().item();
      return nullptr;
    }
    problem = "there is no GPU " + std::to_string(index) + " among the " + std::to_string(count) + " found.";
  } catch (const c10::Error& error) {
    problem = error.what_without_backtrace();
  }
  return problem.c_str();
}
