#pragma once

// The entry point of libsedcuda, the one module that links LibTorch's CUDA libraries. Loading it registers
// their kernels with LibTorch, after which the same layers run on a GPU.

#include "engine/recorder.h"

/// Tries a kernel on the GPU, and makes its recorder. Returns null, or why it does not work; the text is
/// valid until the thread's next call.
extern "C" const char* sed_cuda_open(int index, sed::Recorder* recorder);
