#include "engine/batcher.h"

#include <pthread.h>

#include <algorithm>

#include "common/exit_gate.h"
#include "common/thread_limit.h"

namespace sed {

struct Batcher::Ticket {
  Hop* hop;
  bool done = false;
  std::exception_ptr error;
  std::condition_variable finished;
};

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
  Ticket ticket{.hop = &hop};
  std::unique_lock lock(mutex_);
  if (busy_ == std::ssize(workers_) && busy_ < most_threads_) workers_.emplace_back(&Batcher::serve, this);
  waiting_.push_back(&ticket);
  arrived_.notify_one();
  ticket.finished.wait(lock, [&] { return ticket.done; });
  if (ticket.error) std::rethrow_exception(ticket.error);
}

std::vector<Batcher::Ticket*> Batcher::take_batch() {
  std::vector<Ticket*> batch;
  for (Samples load = 0; !waiting_.empty(); waiting_.pop_front()) {
    const Features& features = waiting_.front()->hop->features;
    load += features.end - features.begin;
    if (load > capacity_ && !batch.empty()) break;
    batch.push_back(waiting_.front());
  }
  return batch;
}

void Batcher::serve() {
  pthread_setname_np(pthread_self(), "sed-engine");
  const ThreadLimit one_thread(1);
  std::unique_lock lock(mutex_);
  while (true) {
    arrived_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const std::vector<Ticket*> batch = take_batch();
    std::vector<Hop*> hops;
    for (const Ticket* ticket : batch) hops.push_back(ticket->hop);
    ++busy_;
    lock.unlock();

    std::exception_ptr error;
    try {
      const ExitGate gate;
      work_(hops);
    } catch (...) {
      error = std::current_exception();
    }

    lock.lock();
    --busy_;
    for (Ticket* ticket : batch) {
      ticket->done = true;
      ticket->error = error;
      ticket->finished.notify_one();
    }
  }
}

}  // namespace sed
