#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

namespace sed::gst {

/// Runs jobs that may block, in order, on a thread of its own. Whoever adds them keeps the queue bounded: a
/// live stream by leaving jobs out while it is full, and a recording by waiting for room.
/// A job owns all that it uses, since one that is stuck outlives the worker.
class Worker {
 public:
  /// `capacity` is in the unit of the jobs' sizes.
  Worker(const char* name, std::size_t capacity);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Drops the jobs that have not begun, and waits for none.
  ~Worker();

  void add(std::size_t size, std::move_only_function<void()> job);
  bool is_full() const;
  /// Throws what a job threw, once. No job runs after that one.
  void rethrow();

  // These two return early while it is interrupted.
  void wait_for_room();
  void wait_until_idle();
  void set_interrupted(bool interrupted);
  /// Waits until it is idle, or a job has taken longer than `patience`. Returns how many jobs are left.
  std::size_t finish(std::chrono::milliseconds patience);

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::thread thread_;
};

}  // namespace sed::gst
