#include "shared/interrupts.h"

#include <sys/eventfd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <initializer_list>

namespace sed::tools {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<Clock::time_point> first_at = Clock::time_point::max();

void on_signal(int signal) {
  // One request may come as two signals: timeout sends one to its child, and one to its group.
  Clock::time_point earlier = Clock::time_point::max();
  if (first_at.compare_exchange_strong(earlier, Clock::now())) {
    eventfd_write(Interrupts::descriptor(), 1);
  } else if (signal != SIGHUP && Clock::now() - earlier > std::chrono::seconds(1)) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

void handle_with(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, handler) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);  // nohup
  }
}

}  // namespace

Interrupts::Interrupts() {
  descriptor();
  handle_with(on_signal);
}

Interrupts::~Interrupts() {
  if (!arrived()) handle_with(SIG_DFL);
}

bool Interrupts::arrived() { return first_at.load() != Clock::time_point::max(); }

int Interrupts::descriptor() {
  static const int kDescriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  return kDescriptor;
}

}  // namespace sed::tools
