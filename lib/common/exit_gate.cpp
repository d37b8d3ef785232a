#include "common/exit_gate.h"

#include <atomic>
#include <cstdlib>

#include "common/fail.h"

namespace sed {
namespace {

std::atomic<int> inside = 0;
std::atomic<bool> exiting = false;

void leave() {
  if (--inside == 0 && exiting) inside.notify_all();
}

void close_gate() {
  exiting = true;
  for (int count = inside; count > 0; count = inside) inside.wait(count);
}

}  // namespace

ExitGate::ExitGate() {
  ++inside;
  if (!exiting) return;
  leave();
  fail("The process is exiting.");
}

ExitGate::~ExitGate() {
  // Handlers run in reverse order, so this one comes after the first use has made LibTorch's lazy statics.
  thread_local const bool kRegistered = [] {
    static std::atomic<int> registrations = 0;
    return registrations++ < 64 && std::atexit(close_gate) == 0;
  }();
  static_cast<void>(kRegistered);
  leave();
}

}  // namespace sed
