#include "elements/signs_of_life.h"

#include <dlfcn.h>
#include <sys/resource.h>

#include <atomic>
#include <ctime>

namespace {
std::atomic<std::int64_t> clock_readings = 0;
}  // namespace

// Stands in front of libc's.
extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static const auto kReal = reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, __func__));
  clock_readings.fetch_add(1, std::memory_order_relaxed);
  return kReal(clock, time);
}

std::int64_t sed::test::signs_of_life() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return clock_readings + usage.ru_nvcsw;
}
