#include "shared/interrupts.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace sed::tools {
namespace {

std::atomic<bool> interrupted = false;

void handle_with(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

}  // namespace

Interrupts::Interrupts() {
  handle_with([](int /*signal*/) { interrupted = true; });
}

Interrupts::~Interrupts() { handle_with(SIG_DFL); }

bool Interrupts::arrived() { return interrupted; }

}  // namespace sed::tools
