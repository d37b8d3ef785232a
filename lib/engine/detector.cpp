#include "sed/detector.h"

namespace sed {

Detector::Detector(const std::shared_ptr<Engine>& engine, const Schedule& schedule, int channels)
    : ensemble_(engine, schedule),
      spectrogram_(
          {.front_ends = engine->model().front_ends, .channels = channels, .block = ensemble_.block()}),
      filter_(ensemble_.layout()),
      tracker_(filter_.layout()) {}

std::vector<Event> Detector::track(const Features& features) {
  tracker_.hear(features.levels);
  return tracker_.push(filter_.push(ensemble_.push(features)));
}

std::vector<Event> Detector::push(std::span<const float> samples) {
  return track(spectrogram_.push(samples));
}

std::vector<Event> Detector::drain() {
  std::vector<Event> events = track(spectrogram_.drain());
  events.append_range(tracker_.push(filter_.push(ensemble_.drain())));
  events.append_range(tracker_.push(filter_.drain()));
  events.append_range(tracker_.drain());
  return events;
}

void Detector::reset() {
  spectrogram_.reset();
  ensemble_.reset();
  filter_.reset();
  tracker_.reset();
}

}  // namespace sed
