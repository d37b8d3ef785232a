#pragma once

#include "sed/ensemble.h"
#include "sed/event_tracker.h"
#include "sed/median_filter.h"

namespace sed {

/// All four stages for one stream: audio in, events out.
class Detector {
 public:
  explicit Detector(const std::shared_ptr<Engine>& engine, const Schedule& schedule = {}, int channels = 1);

  /// Takes interleaved samples at kSampleRate.
  std::vector<Event> push(std::span<const float> samples);
  /// Ends the stream: returns its remaining events and resets.
  std::vector<Event> drain();
  void reset();

  const std::string& label(const Event& event) const {
    return filter_.layout().classes.labels[event.class_index];
  }
  /// For changing thresholds and times.
  EventTracker& tracker() { return tracker_; }

 private:
  std::vector<Event> track(const Features& features);

  Ensemble ensemble_;
  MelSpectrogram spectrogram_;
  MedianFilter filter_;
  EventTracker tracker_;
};

}  // namespace sed
