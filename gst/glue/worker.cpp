#include "glue/worker.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

namespace sed::gst {

struct Worker::State {
  std::size_t capacity = 0;

  std::mutex mutex;  // guards all below
  std::condition_variable added, progressed;
  std::deque<std::pair<std::size_t, std::move_only_function<void()>>> jobs;  // the first may be running
  std::size_t load = 0;
  std::uint64_t done = 0;
  std::exception_ptr error;
  bool failed = false, interrupted = false, stopping = false;

  void serve() {
    std::unique_lock lock(mutex);
    while (added.wait(lock, [&] { return stopping || !jobs.empty(); }), !stopping) {
      auto job = std::exchange(jobs.front().second, nullptr);
      lock.unlock();
      std::exception_ptr thrown;
      try {
        if (!failed) job();  // only this thread sets `failed`
      } catch (...) {
        thrown = std::current_exception();
      }
      job = nullptr;
      lock.lock();
      if (thrown) std::tie(error, failed) = std::pair(thrown, true);
      load -= jobs.front().first;
      jobs.pop_front();
      ++done;
      progressed.notify_all();
    }
  }
};

Worker::Worker(const char* name, std::size_t capacity) : state_(std::make_shared<State>()) {
  state_->capacity = capacity;
  thread_ = std::thread([state = state_] { state->serve(); });
  pthread_setname_np(thread_.native_handle(), name);
}

Worker::~Worker() {
  std::unique_lock lock(state_->mutex);
  state_->stopping = true;
  const bool idle = state_->jobs.empty();
  lock.unlock();
  state_->added.notify_one();
  idle ? thread_.join() : thread_.detach();
}

void Worker::add(std::size_t size, std::move_only_function<void()> job) {
  const std::scoped_lock lock(state_->mutex);
  state_->jobs.emplace_back(size, std::move(job));
  state_->load += size;
  state_->added.notify_one();
}

bool Worker::is_full() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->load >= state_->capacity;
}

void Worker::rethrow() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->error) std::rethrow_exception(std::exchange(state_->error, nullptr));
}

void Worker::wait_for_room() {
  std::unique_lock lock(state_->mutex);
  state_->progressed.wait(lock, [&] { return state_->load < state_->capacity || state_->interrupted; });
}

void Worker::wait_until_idle() {
  std::unique_lock lock(state_->mutex);
  state_->progressed.wait(lock, [&] { return state_->jobs.empty() || state_->interrupted; });
}

void Worker::set_interrupted(bool interrupted) {
  const std::scoped_lock lock(state_->mutex);
  state_->interrupted = interrupted;
  state_->progressed.notify_all();
}

std::size_t Worker::finish(std::chrono::milliseconds patience) {
  std::unique_lock lock(state_->mutex);
  while (!state_->jobs.empty()) {
    if (!state_->progressed.wait_for(lock, patience,
                                     [&, before = state_->done] { return state_->done > before; }))
      break;
  }
  return state_->jobs.size();
}

}  // namespace sed::gst
