#include "engine/batcher.h"

#include <pthread.h>

#include <algorithm>

#include "common/exit_gate.h"
#include "common/thread_limit.h"

namespace sed {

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

void Batcher::run(Hop& hop) {
  std::unique_lock lock(mutex_);
  if (busy_ == std::ssize(workers_) && busy_ < most_threads_) workers_.emplace_back(&Batcher::serve, this);
  std::future<void> done = waiting_.emplace_back(Ticket{&hop}).done.get_future();
  lock.unlock();
  arrived_.notify_one();
  done.get();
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

void Batcher::serve() {
  pthread_setname_np(pthread_self(), "sed-engine");
  const ThreadLimit one_thread(1);
  while (true) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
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
  }
}

}  // namespace sed
