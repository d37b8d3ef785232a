#pragma once

namespace sed {

/// While it lives, LibTorch calls on this thread use at most so many threads.
/// Other threads, and LibTorch's process-wide settings, are the host application's and are not touched.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int openmp_threads_;
  int mkl_threads_ = 0;
};

}  // namespace sed
