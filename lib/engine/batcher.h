#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <span>
#include <thread>

#include "engine/hop.h"

namespace sed {

/// Worker threads that run the hops of all waiting streams, oldest first. They sleep when there are none.
class Batcher {
 public:
  using Work = std::function<void(std::span<Hop* const>)>;

  /// A batch holds at most `capacity` of new audio, unless it is a single hop.
  Batcher(Work work, Samples capacity);
  Batcher(const Batcher&) = delete;
  Batcher& operator=(const Batcher&) = delete;
  ~Batcher();

  /// Raises the number of threads that may be started.
  void allow_threads(int threads);
  /// Returns when the hop has been run, or throws what its batch threw. With `lends_thread`, an idle engine
  /// runs it on the caller's.
  void run(Hop& hop, bool lends_thread);

 private:
  using Clock = std::chrono::steady_clock;
  struct Ticket {
    Hop* hop;
    std::promise<void> done = {};
  };

  void serve();
  std::vector<Ticket> take_batch();
  /// It holds the lock before and after.
  void run_batch(std::unique_lock<std::mutex>& lock);
  /// It may give up the lock.
  void call_worker(std::unique_lock<std::mutex>& lock);

  Work work_;
  Samples capacity_;
  std::atomic<int> busy_ = 0;

  std::mutex mutex_;  // guards everything below
  std::condition_variable arrived_;
  std::deque<Ticket> waiting_;
  std::vector<std::thread> workers_;
  int most_threads_ = 1;
  Clock::time_point idle_since_ = Clock::now();
  const Hop* latest_ = nullptr;
  bool stopping_ = false;
};

}  // namespace sed
