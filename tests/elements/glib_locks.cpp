// GLib's locks are made of futexes, which ThreadSanitizer cannot see. These stand in front of GLib's own
// functions and tell it what GStreamer's locks put in order.

#ifdef __SANITIZE_THREAD__

#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

extern "C" void g_mutex_lock(GMutex* mutex) {
  static const auto kReal = reinterpret_cast<decltype(&g_mutex_lock)>(dlsym(RTLD_NEXT, __func__));
  kReal(mutex);
  __tsan_acquire(mutex);
}

extern "C" void g_mutex_unlock(GMutex* mutex) {
  static const auto kReal = reinterpret_cast<decltype(&g_mutex_unlock)>(dlsym(RTLD_NEXT, __func__));
  __tsan_release(mutex);
  kReal(mutex);
}

extern "C" void g_cond_wait(GCond* condition, GMutex* mutex) {
  static const auto kReal = reinterpret_cast<decltype(&g_cond_wait)>(dlsym(RTLD_NEXT, __func__));
  __tsan_release(mutex);
  kReal(condition, mutex);
  __tsan_acquire(mutex);
}

#endif
