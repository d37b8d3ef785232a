#include "timer.h"

#include "handles.h"

namespace sed::gst {

void Timer::start() {
  const std::scoped_lock lock(mutex_);
  if (id_ == nullptr) arm(0);
}

void Timer::stop() {
  const std::scoped_lock lock(mutex_);
  if (id_ == nullptr) return;
  gst_clock_id_unschedule(id_);
  gst_clock_id_unref(std::exchange(id_, nullptr));
}

// Not a periodic entry: for each of those, the clock sorts its whole list.
void Timer::arm(GstClockTime wait) {
  const auto clock = own(gst_system_clock_obtain());
  id_ = gst_clock_new_single_shot_id(clock.get(), gst_clock_get_time(clock.get()) + wait);
  const auto on_time = [](GstClock* /*clock*/, GstClockTime /*time*/, GstClockID id,
                          gpointer self) -> gboolean {
    static_cast<Timer*>(self)->fire(id);
    return TRUE;
  };
  gst_object_ref(element_);
  gst_clock_id_wait_async(id_, on_time, this,
                          [](gpointer self) { gst_object_unref(static_cast<Timer*>(self)->element_); });
}

void Timer::fire(GstClockID id) {
  const GstClockTime wait = tick_();
  const std::scoped_lock lock(mutex_);
  if (id != id_) return;
  gst_clock_id_unref(id_);
  arm(wait);
}

}  // namespace sed::gst
