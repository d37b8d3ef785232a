#include "training/learning/worker.h"

#include <c10/core/AutogradState.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "common/thread_limit.h"

namespace sed::training {

Worker::Worker(c10::Device device, int threads) : device_(device) {
  wait_for_device();  // for the tensors that the caller has prepared
  thread_ = std::jthread([this, threads](const std::stop_token& stop) { work(stop, threads); });
}

void Worker::wait_for_device() const {
  if (!device_.is_cpu()) c10::impl::VirtualGuardImpl(device_.type()).getStream(device_).synchronize();
}

void Worker::work(const std::stop_token& stop, int threads) {
  const ThreadLimit limit(threads);
  // Otherwise one thread runs the backward passes of all workers.
  c10::AutogradState::get_tls_state().set_multithreading_enabled(false);
  c10::OptionalStreamGuard stream;
  if (!device_.is_cpu())
    stream.reset_stream(c10::impl::VirtualGuardImpl(device_.type()).getStreamFromGlobalPool(device_));

  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace sed::training
