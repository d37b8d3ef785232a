#pragma once

#include <c10/core/Device.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <thread>

namespace sed::training {

/// A thread that runs tasks in order, on a stream of the device that is its own. It lasts, since cuDNN plans
/// each convolution anew for each thread. When a task's result is ready, the device has finished it too.
class Worker {
 public:
  /// LibTorch may use `threads` for each operation.
  Worker(c10::Device device, int threads);

  template <typename Task>
  auto run(Task task) {
    std::packaged_task finished([this, task = std::move(task)] {
      auto result = task();
      wait_for_device();
      return result;
    });
    auto result = finished.get_future();
    const std::scoped_lock lock(mutex_);
    tasks_.emplace_back(std::move(finished));
    arrived_.notify_one();
    return result;
  }

 private:
  void work(const std::stop_token& stop, int threads);
  void wait_for_device() const;

  c10::Device device_;
  std::mutex mutex_;  // guards tasks_
  std::condition_variable_any arrived_;
  std::deque<std::move_only_function<void()>> tasks_;
  std::jthread thread_;
};

}  // namespace sed::training
