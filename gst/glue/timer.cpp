#include "glue/timer.h"

#include <mutex>

#include "glue/handles.h"

namespace sed::gst {

struct Timer::State : std::enable_shared_from_this<State> {
  std::mutex mutex;  // guards both, and is held during a tick
  std::function<GstClockTime()> tick;
  GstClockID id = nullptr;

  // Not a periodic entry: for each of those, the clock sorts its whole list.
  void arm(GstClockTime wait) {
    using Handle = std::shared_ptr<State>;
    const auto clock = own(gst_system_clock_obtain());
    id = gst_clock_new_single_shot_id(clock.get(), gst_clock_get_time(clock.get()) + wait);
    const auto on_time = [](GstClock* /*clock*/, GstClockTime /*time*/, GstClockID due,
                            gpointer handle) -> gboolean {
      (*static_cast<Handle*>(handle))->fire(due);
      return TRUE;
    };
    gst_clock_id_wait_async(id, on_time, new Handle(shared_from_this()),
                            [](gpointer handle) { delete static_cast<Handle*>(handle); });
  }

  void fire(GstClockID due) {
    const std::scoped_lock lock(mutex);
    if (due != id) return;
    gst_clock_id_unref(id);
    arm(tick());
  }
};

Timer::Timer(std::function<GstClockTime()> tick) : state_(std::make_shared<State>()) {
  state_->tick = std::move(tick);
}

void Timer::start() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->id == nullptr) state_->arm(0);
}

void Timer::stop() {
  const std::scoped_lock lock(state_->mutex);
  if (state_->id == nullptr) return;
  gst_clock_id_unschedule(state_->id);
  gst_clock_id_unref(std::exchange(state_->id, nullptr));
}

}  // namespace sed::gst
