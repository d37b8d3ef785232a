#pragma once

#include "gst-sed/score_tap.h"
#include "sed/event_writer.h"

namespace sed::tools {

/// Draws an input's spectrogram, and below it the scores and events of the classes that stand out.
/// Its size does not grow with the input's length, but for the events.
class Plot {
 public:
  /// With no `classes`, it chooses.
  Plot(std::filesystem::path path, std::string title, std::vector<std::string> classes, GstElement* detector);

  void add(const Event& event);
  /// Writes the file, once the pipeline has stopped.
  void finish() const;

 private:
  /// The highest values in each stretch of time. The stretches double in length when there are too many.
  struct Columns {
    double seconds = 0;
    std::vector<std::vector<float>> peaks;

    void add(double time, double frame, std::span<const float> values);
    double end() const { return seconds * static_cast<double>(peaks.size()); }
  };

  void watch_spectrogram(GstSample* sample, Samples start);
  std::string spectrogram_png() const;
  std::vector<std::size_t> classes_to_show() const;

  std::filesystem::path path_;
  std::string title_;
  std::vector<std::string> classes_;
  gst::MelFormat mel_;
  Columns spectrogram_, scores_;
  std::vector<Event> events_;
  ScoreTap tap_;
};

}  // namespace sed::tools
