#include "stream/backlog.h"

namespace sed::gst {
namespace {

bool is_buffer(const Backlog::Item& item) { return std::holds_alternative<Owned<GstBuffer>>(item); }

GstClockTime duration_of(const Backlog::Item& item) {
  return is_buffer(item) ? std::get<Owned<GstBuffer>>(item)->duration : 0;
}

}  // namespace

bool Backlog::wait_for_room(GstClockTime limit, std::optional<Deadline> deadline) {
  const auto has_room = [&] { return queued_ == 0 || queued_ < limit || flow_ != GST_FLOW_OK; };
  std::unique_lock lock(mutex_);
  if (deadline) return taken_.wait_until(lock, *deadline, has_room);
  taken_.wait(lock, has_room);  // Deadline::max() would overflow in wait_until(), which then spins
  return true;
}

GstFlowReturn Backlog::add(Item item) {
  std::unique_lock lock(mutex_);
  const GstFlowReturn flow = flow_;
  if (flow == GST_FLOW_FLUSHING || (flow != GST_FLOW_OK && is_buffer(item))) return flow;
  queued_ += duration_of(item);
  items_.push_back(std::move(item));
  lock.unlock();
  added_.notify_one();
  return flow;
}

GstClockTime Backlog::drop_audio() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(items_, is_buffer);
  return std::exchange(queued_, 0);
}

std::vector<Backlog::Item> Backlog::take() {
  std::unique_lock lock(mutex_);
  in_hand_ = 0;
  added_.wait(lock, [&] { return !items_.empty() || flow_ == GST_FLOW_FLUSHING; });
  std::vector<Item> taken;
  while (flow_ != GST_FLOW_FLUSHING && !items_.empty() &&
         (taken.empty() || (is_buffer(taken.back()) && is_buffer(items_.front())))) {
    in_hand_ += duration_of(items_.front());
    taken.push_back(std::move(items_.front()));
    items_.pop_front();
  }
  queued_ -= in_hand_;
  lock.unlock();
  taken_.notify_one();
  return taken;
}

void Backlog::set_flow(GstFlowReturn flow) {
  const std::scoped_lock lock(mutex_);
  if (flow_ == GST_FLOW_FLUSHING || flow_ == flow) return;
  flow_ = flow;
  added_.notify_one();
  taken_.notify_one();
}

void Backlog::open() {
  const std::scoped_lock lock(mutex_);
  open_ = true;
  flow_ = GST_FLOW_OK;
}

void Backlog::close() {
  {
    const std::scoped_lock lock(mutex_);
    open_ = false;
  }
  set_flow(GST_FLOW_FLUSHING);
}

std::vector<Owned<GstEvent>> Backlog::restart() {
  const std::scoped_lock lock(mutex_);
  std::vector<Owned<GstEvent>> events;
  for (Item& item : std::exchange(items_, {})) {
    if (!is_buffer(item)) events.push_back(std::get<Owned<GstEvent>>(std::move(item)));
  }
  queued_ = in_hand_ = 0;
  if (open_) flow_ = GST_FLOW_OK;
  return events;
}

GstClockTime Backlog::lag() const {
  const std::scoped_lock lock(mutex_);
  return queued_ + in_hand_;
}

}  // namespace sed::gst
