#include "engine/batcher.h"

#include <pthread.h>

#include <algorithm>

#include "common/exit_gate.h"
#include "common/thread_limit.h"

namespace sed {
namespace {

constexpr std::chrono::milliseconds kLongIdle(10);

}  // namespace

Batcher::Batcher(Work work, Samples capacity) : work_(std::move(work)), capacity_(capacity) {}

Batcher::~Batcher() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  arrived_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Batcher::allow_threads(int threads) {
  const std::scoped_lock lock(mutex_);
  most_threads_ = std::max(most_threads_, threads);
}

void Batcher::run(Hop& hop, bool lends_thread) {
  std::unique_lock lock(mutex_);
  // A lone stream gains no batch, and waking a worker would add a fifth to the cost of its hop.
  const bool is_lone =
      busy_ == 0 && waiting_.empty() && (latest_ == &hop || Clock::now() - idle_since_ > kLongIdle);
  latest_ = &hop;
  std::future<void> done = waiting_.emplace_back(Ticket{&hop}).done.get_future();
  if (lends_thread && is_lone) {
    const ThreadLimit one_thread(1);
    run_batch(lock);
  }
  if (!waiting_.empty()) call_worker(lock);
  if (lock) lock.unlock();
  done.get();
}

void Batcher::call_worker(std::unique_lock<std::mutex>& lock) {
  if (busy_ >= most_threads_) return;
  if (std::ssize(workers_) <= busy_) workers_.emplace_back(&Batcher::serve, this);
  lock.unlock();
  arrived_.notify_one();
}

std::vector<Batcher::Ticket> Batcher::take_batch() {
  std::vector<Ticket> batch;
  for (Samples load = 0; !waiting_.empty(); waiting_.pop_front()) {
    const Features& features = waiting_.front().hop->features;
    load += features.end - features.begin;
    if (load > capacity_ && !batch.empty()) break;
    batch.push_back(std::move(waiting_.front()));
  }
  return batch;
}

void Batcher::run_batch(std::unique_lock<std::mutex>& lock) {
  std::vector<Ticket> batch = take_batch();
  ++busy_;
  lock.unlock();

  std::vector<Hop*> hops;
  for (const Ticket& ticket : batch) hops.push_back(ticket.hop);
  std::exception_ptr error;
  try {
    const ExitGate gate;
    work_(hops);
  } catch (...) {
    error = std::current_exception();
  }
  --busy_;
  for (Ticket& ticket : batch) error ? ticket.done.set_exception(error) : ticket.done.set_value();
  lock.lock();
  idle_since_ = Clock::now();
}

void Batcher::serve() {
  pthread_setname_np(pthread_self(), "sed-engine");
  const ThreadLimit one_thread(1);
  std::unique_lock lock(mutex_);
  while (true) {
    arrived_.wait(lock, [&] { return stopping_ || (!waiting_.empty() && busy_ < most_threads_); });
    if (stopping_) return;
    run_batch(lock);
  }
}

}  // namespace sed
