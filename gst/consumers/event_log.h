#pragma once

#include "consumers/consumer.h"
#include "stream/sink_settings.h"

namespace sed::gst {

/// Writes to eventsink's location. A reader that falls behind holds up a recording, and misses lines of a
/// live stream.
class EventLog final : public Consumer {
 public:
  EventLog(GstElement* element, const SinkSettings& settings);

  void follow(const Findings& findings) override;
  void tell(const StatusRecord& status) override { write(status); }
  void tell(const ClipRecord& clip) override { write(clip); }
  std::vector<ClipRecord> collect() override;
  void finish() override;
  Worker* worker() override { return &worker_; }

 private:
  void start(bool recording);
  void write(const auto& record);
  void warn_of_loss(std::size_t records) const;

  GstElement* element_;
  std::string location_;
  Choice append_;
  bool captions_;
  std::shared_ptr<EventWriter> writer_;  // only the worker uses it
  bool started_ = false, live_ = true;
  std::size_t dropped_ = 0;
  Worker worker_;
};

}  // namespace sed::gst
