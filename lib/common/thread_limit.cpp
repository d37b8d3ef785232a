#include "common/thread_limit.h"

#include <ATen/Parallel.h>

// LibTorch's own OpenMP and MKL, where its build has them. at::set_num_threads() would change every thread.
extern "C" {
[[gnu::weak]] void omp_set_num_threads(int threads);
[[gnu::weak]] int MKL_Set_Num_Threads_Local(int threads);
}

namespace sed {

// at::get_num_threads() also runs LibTorch's lazy set-up of this thread, which would undo ours.
ThreadLimit::ThreadLimit(int threads) : openmp_threads_(at::get_num_threads()) {
  if (omp_set_num_threads != nullptr) omp_set_num_threads(threads);
  if (MKL_Set_Num_Threads_Local != nullptr) mkl_threads_ = MKL_Set_Num_Threads_Local(threads);
}

ThreadLimit::~ThreadLimit() {
  if (omp_set_num_threads != nullptr) omp_set_num_threads(openmp_threads_);
  if (MKL_Set_Num_Threads_Local != nullptr) MKL_Set_Num_Threads_Local(mkl_threads_);
}

}  // namespace sed
