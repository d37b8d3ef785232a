#include "consumers/event_log.h"

#include "common/files.h"
#include "glue/errors.h"

namespace sed::gst {
namespace {

constexpr std::size_t kMostRecords = 4096;
constexpr std::chrono::seconds kPatience(2);

}  // namespace

EventLog::EventLog(GstElement* element, const SinkSettings& settings)
    : element_(element),
      location_(settings.location),
      append_(settings.append),
      captions_(settings.format == Format::vtt),
      writer_(failing_as(
          GST_RESOURCE_ERROR_OPEN_WRITE,
          [&] { return std::make_shared<EventWriter>(location_, settings.format, settings.timezone); })),
      worker_("sed-log", kMostRecords) {}

void EventLog::start(bool recording) {
  if (std::exchange(started_, true)) return;
  worker_.add(0, [writer = writer_, location = location_, append = append_, recording] {
    writer->start(append == Choice::automatic ? !recording || is_live_log(location) : append == Choice::yes);
  });
}

void EventLog::write(const auto& record) {
  start(false);
  if (live_ && worker_.is_full()) {
    if (dropped_++ == 0)
      post_warning(element_, GST_RESOURCE_ERROR_BUSY,
                   "\"" + location_ + "\" takes no more, so records are left out.");
    return;
  }
  worker_.add(1, [writer = writer_, record] { writer->write(record); });
}

void EventLog::follow(const Findings& findings) {
  if (findings.begins || findings.ends == Reason::eos) start(findings.recording);
  if (!started_) return;
  if (findings.begins) live_ = findings.live;
  for (const TimedEvent& edge : findings.edges) write(edge.event);
  if (findings.ends && findings.ends != Reason::gap && (findings.last || !worker_.is_full())) {
    worker_.add(1, [writer = writer_] { writer->flush(); });
  } else if (captions_ && !worker_.is_full()) {
    worker_.add(1, [writer = writer_, settled = findings.settled] { writer->flush_before(settled); });
  }
}

std::vector<ClipRecord> EventLog::collect() {
  if (dropped_ > 0 && !worker_.is_full()) warn_of_loss(std::exchange(dropped_, 0));
  failing_as(GST_RESOURCE_ERROR_WRITE, [&] { worker_.rethrow(); });
  return {};
}

void EventLog::finish() {
  // The last owner closes the file, which may block too.
  worker_.add(0, [writer = std::move(writer_)] {});
  const std::size_t left = worker_.finish(kPatience);
  if (left > 1 || dropped_ > 0) warn_of_loss(std::exchange(dropped_, 0) + std::max<std::size_t>(left, 1) - 1);
}

void EventLog::warn_of_loss(std::size_t records) const {
  post_warning(element_, GST_RESOURCE_ERROR_BUSY,
               "Up to " + std::to_string(records) + " records were not written to \"" + location_ +
                   "\", which was blocked.");
}

}  // namespace sed::gst
