#include "common/exit_gate.h"

#include <atomic>
#include <bit>
#include <cstdint>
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
  // exit() runs its handlers in reverse order, and LibTorch makes many statics on first use. So ours is
  // registered again after the 1st, 2nd, 4th, 8th... stretch.
  static std::atomic<std::uint64_t> stretches = 0;
  if (std::has_single_bit(++stretches)) std::atexit(close_gate);
  leave();
}

}  // namespace sed
