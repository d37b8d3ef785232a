#pragma once

// Labelled times and frame scores of clips. Times here are in seconds, as in the files.

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sed/scores.h"

namespace sed::metrics {

struct Span {
  double onset = 0;
  double offset = 0;

  double length() const { return offset - onset; }
  bool operator==(const Span&) const = default;
};

/// In order, and apart.
using Spans = std::vector<Span>;
/// Sorts the spans and joins those that are at most `gap` apart.
Spans merged(Spans spans, double gap = 0);
double overlap(const Span& span, const Spans& others);

/// A clip's events, by label.
using Annotation = std::map<std::string, Spans>;
/// By file name.
using Annotations = std::map<std::string, Annotation>;

/// A DESED table: filename, onset, offset, event_label. A row with only a file name is a clip without events.
Annotations read_annotations(const std::filesystem::path& path);
/// An Audacity label track.
Annotation read_audacity_labels(const std::filesystem::path& path);

/// A file name without its audio extension, which is how tables and score files are matched.
std::string clip_id(std::string_view file_name);

/// A clip's events, for each class.
using ClipEvents = std::vector<Spans>;

struct Truth {
  struct Clip {
    std::string file_name;
    double duration = 0;
    ClipEvents events;

    /// Throws unless its audio or its scores, in `origin`, are about this long.
    void check_length(double seconds, const std::filesystem::path& origin) const;
  };
  std::vector<std::string> labels;
  std::vector<Clip> clips;

  /// The durations list every clip, those without events too.
  static Truth read(const std::filesystem::path& events, const std::filesystem::path& durations);
};

/// For each of the truth's clips.
using Detections = std::vector<ClipEvents>;
Detections read_detections(const std::filesystem::path& path, const Truth& truth);

/// A clip's frame scores.
struct Track {
  std::vector<double> edges;                // one more than there are frames
  std::vector<std::vector<double>> scores;  // [class][frame]

  /// A sed_scores_eval file: onset, offset and a column for each label.
  static Track read(const std::filesystem::path& path, const std::vector<std::string>& labels);
  /// From a whole stream's rows.
  static Track of(const Scores& rows, const ScoreLayout& layout);

  /// The runs of frames above the threshold.
  Spans detect(std::size_t class_index, double threshold) const;
  /// With the product's median filter, of this length for each class.
  Track filtered(const std::vector<Samples>& medians) const;
};

Detections detect(std::span<const Track> tracks, std::span<const float> thresholds);

}  // namespace sed::metrics
