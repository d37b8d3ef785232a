#include "engine/cuda_module.h"

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <ATen/ops/ones.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDAFunctions.h>

#include <format>
#include <mutex>
#include <string>

namespace {

/// An engine's graphs run one after another, so they share a pool of memory.
struct Capture {
  c10::cuda::CUDAStream stream;  // the default stream cannot be captured
  c10::MempoolId_t pool = at::cuda::graph_pool_handle();

  sed::Recorder::Work operator()(const sed::Recorder::Work& work) const {
    static std::mutex mutex;  // LibTorch allows one capture at a time
    const std::scoped_lock lock(mutex);
    const c10::StreamGuard on_stream(stream.unwrap());
    // The tensors that a graph registers with the random generator are shared with the host program.
    const c10::InferenceMode plain_tensors(false);
    // A hop that failed midway has not waited for its replays, which write to the graph's memory.
    const std::shared_ptr<at::cuda::CUDAGraph> graph(new at::cuda::CUDAGraph, [own = stream](auto* ended) {
      cudaStreamSynchronize(c10::cuda::getDefaultCUDAStream(own.device_index()));
      delete ended;
    });
    graph->capture_begin(pool, cudaStreamCaptureModeThreadLocal);
    try {
      const c10::InferenceMode inference;
      work();
    } catch (...) {
      graph->capture_end();
      throw;
    }
    graph->capture_end();
    return [graph] { graph->replay(); };
  }
};

}  // namespace

const char* sed_cuda_open(int index, sed::Recorder* recorder) {
  thread_local std::string problem;
  try {
    // LibTorch looks for CUDA once, at its first convolution, and keeps the answer.
    if (!at::hasCUDA() && c10::cuda::device_count() > 0) {
      return "this process has already run a model on the CPU. Open the GPU first.";
    }
    const auto count = static_cast<int>(at::getNumGPUs());
    if (index < count) {
      const at::Device device(at::kCUDA, static_cast<at::DeviceIndex>(index));
      at::ones({2}, device).sum().item();
      recorder->record = Capture{c10::cuda::getStreamFromPool(false, device.index())};
      return nullptr;
    }
    problem = std::format("there is no GPU {} among the {} found.", index, count);
  } catch (const c10::Error& error) {
    problem = error.what_without_backtrace();
  }
  return problem.c_str();
}
