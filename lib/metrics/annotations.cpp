#include "metrics/annotations.h"

#include <algorithm>
#include <set>

#include "common/fail.h"
#include "metrics/sheet.h"
#include "sed/median_filter.h"
#include "sed/names.h"

namespace sed::metrics {
namespace {

constexpr double kRounding = 1e-6;

// How far an event may run past the end of its clip, in seconds. DCASE's systems pad every clip to 10 s.
constexpr double kTruthOverhang = 1;
constexpr double kDetectionOverhang = 10;

/// Without what label_key() keeps apart, but a user would hardly mean to.
std::string folded(std::string_view label) {
  std::string letters = label_key(label);
  std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '.'; });
  return letters;
}

/// Reads a sheet's events. A label keeps the spelling that it has first.
class EventReader {
 public:
  explicit EventReader(const Sheet& sheet)
      : sheet_(sheet),
        onset_(sheet.column("onset")),
        offset_(sheet.column("offset")),
        label_(sheet.column("event_label")) {}

  bool is_empty(std::size_t row) const {
    return sheet_.text(row, onset_).empty() && sheet_.text(row, offset_).empty() &&
           sheet_.text(row, label_).empty();
  }

  void add(std::size_t row, Annotation& annotation) {
    const Span span{sheet_.number(row, onset_), sheet_.number(row, offset_)};
    const std::string& label = label_in(row);
    if (span.onset < 0) sheet_.reject(row, "the onset is negative");
    if (span.length() < 0) sheet_.reject(row, "the offset is before the onset");
    if (span.length() == 0) sheet_.reject(row, "the event has no length");
    annotation[label].push_back(span);
  }

 private:
  const std::string& label_in(std::size_t row) {
    const std::string_view typed = sheet_.text(row, label_);
    std::string& label = by_spelling_[typed];
    if (!label.empty()) return label;
    if (typed.empty()) sheet_.reject(row, "the event has no label");
    if (printable(typed) != typed) sheet_.reject(row, "the label holds a control character");
    label = by_letters_.emplace(folded(typed), typed).first->second;
    // "Dog" and "dog." in one table are a slip, not two classes.
    if (label_key(label) != label_key(typed))
      sheet_.reject(row, std::format("the label \"{}\" is spelt \"{}\" further up", typed, label));
    return label;
  }

  const Sheet& sheet_;
  std::size_t onset_, offset_, label_;
  std::map<std::string_view, std::string> by_spelling_;
  std::map<std::string, std::string_view> by_letters_;
};

void merge_overlaps(Annotation& annotation) {
  for (auto& [label, spans] : annotation) spans = merged(std::move(spans));
}

/// Places each file's events with its clip.
Detections arrange(const Annotations& annotations, const Truth& truth, const std::filesystem::path& origin,
                   double overhang) {
  std::map<std::string, std::size_t> positions;
  for (const Truth::Clip& clip : truth.clips) positions.emplace(clip_id(clip.file_name), positions.size());
  Detections events(truth.clips.size(), ClipEvents(truth.labels.size()));
  for (const auto& [file_name, annotation] : annotations) {
    auto position = positions.find(clip_id(file_name));
    // gst-sed names a file by its path, and tables name it from their audio folder.
    for (std::string tail = file_name; position == positions.end() && tail.find('/') != std::string::npos;) {
      position = positions.find(clip_id(tail.erase(0, tail.find('/') + 1)));
    }
    if (position == positions.end())
      fail("{}: the durations do not list \"{}\".", origin.native(), file_name);
    for (const auto& [label, spans] : annotation) {
      const double duration = truth.clips[position->second].duration;
      if (spans.back().offset > duration + overhang) {
        fail("{}: \"{}\" lasts {} s, but has an event from {} to {} s. Times must be in seconds.",
             origin.native(), file_name, duration, spans.back().onset, spans.back().offset);
      }
      Spans& all = events[position->second][index_of_label(label, truth.labels)];
      all.insert(all.end(), spans.begin(), spans.end());
      all = merged(std::move(all));
    }
  }
  return events;
}

}  // namespace

Spans merged(Spans spans, double gap) {
  std::ranges::sort(spans, {}, &Span::onset);
  Spans joined;
  for (const Span& span : spans) {
    if (joined.empty() || span.onset > joined.back().offset + gap + kRounding) joined.push_back(span);
    joined.back().offset = std::max(joined.back().offset, span.offset);
  }
  return joined;
}

double overlap(const Span& span, const Spans& others) {
  double total = 0;
  auto other = std::ranges::upper_bound(others, span.onset, {}, &Span::offset);
  for (; other != others.end() && other->onset < span.offset; ++other) {
    total += std::min(span.offset, other->offset) - std::max(span.onset, other->onset);
  }
  return total;
}

std::string clip_id(std::string_view file_name) {
  // A DESED name such as Y-1A_30.000_40.000 has dots of its own.
  const std::size_t dot = file_name.rfind('.');
  const bool extension =
      dot != std::string_view::npos && file_name.size() - dot <= 5 &&
      std::isalpha(static_cast<unsigned char>(file_name[std::min(dot + 1, file_name.size() - 1)])) != 0;
  return std::string(extension ? file_name.substr(0, dot) : file_name);
}

Annotations read_annotations(const std::filesystem::path& path) {
  const Sheet sheet(path);
  const std::size_t file_name = sheet.column("filename");
  EventReader events(sheet);
  Annotations annotations;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    if (sheet.text(row, file_name).empty()) sheet.reject(row, "the file name is missing");
    Annotation& annotation = annotations[std::string(sheet.text(row, file_name))];
    if (!events.is_empty(row)) events.add(row, annotation);
  }
  for (auto& entry : annotations) merge_overlaps(entry.second);
  return annotations;
}

Annotation read_audacity_labels(const std::filesystem::path& path) {
  const Sheet sheet(path, {"onset", "offset", "event_label"});
  EventReader events(sheet);
  Annotation annotation;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    if (sheet.text(row, 0) != "\\") events.add(row, annotation);  // a backslash starts a range of frequencies
  }
  merge_overlaps(annotation);
  return annotation;
}

void Truth::Clip::check_length(double seconds, const std::filesystem::path& origin) const {
  // Scores end with their last whole frame, which may be a second long.
  if (std::abs(seconds - duration) <= 1 + duration / 10) return;
  fail("\"{}\" covers {:.2f} s, but the durations give that clip {} s.", origin.native(), seconds, duration);
}

Truth Truth::read(const std::filesystem::path& events, const std::filesystem::path& durations) {
  Truth truth;
  const Sheet sheet(durations);
  const std::size_t name_column = sheet.column("filename");
  const std::size_t duration_column = sheet.column("duration");
  std::map<std::string, double> seen;
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    const std::string name(sheet.text(row, name_column));
    const double duration = sheet.number(row, duration_column);
    if (name.empty()) sheet.reject(row, "the file name is missing");
    if (duration <= 0) sheet.reject(row, "the duration must be above 0");
    const auto [earlier, first] = seen.emplace(clip_id(name), duration);
    if (earlier->second != duration) sheet.reject(row, "an earlier row gives this clip another duration");
    if (first) truth.clips.push_back({name, duration});
  }

  const Annotations annotations = read_annotations(events);
  std::set<std::string> labels;
  for (const auto& [file_name, annotation] : annotations) {
    for (const auto& entry : annotation) labels.insert(entry.first);
  }
  if (labels.empty()) fail("{}: there are no events.", events.native());
  truth.labels.assign(labels.begin(), labels.end());
  Detections arranged = arrange(annotations, truth, events, kTruthOverhang);
  for (std::size_t i = 0; i < arranged.size(); ++i) truth.clips[i].events = std::move(arranged[i]);
  return truth;
}

Detections read_detections(const std::filesystem::path& path, const Truth& truth) {
  Annotations annotations = read_annotations(path);
  // As with scores, a class that has no true event is not judged. Another spelling of one that has is an
  // error.
  for (auto& entry : annotations) {
    std::erase_if(entry.second, [&](const auto& events) {
      return std::ranges::count(truth.labels, folded(events.first), folded) == 0;
    });
  }
  return arrange(annotations, truth, path, kDetectionOverhang);
}

Track Track::read(const std::filesystem::path& path, const std::vector<std::string>& labels) {
  const Sheet sheet(path);
  const std::size_t onset = sheet.column("onset");
  const std::size_t offset = sheet.column("offset");
  Track track{.edges = {sheet.rows() > 0 ? sheet.number(0, onset) : 0}};
  for (std::size_t row = 0; row < sheet.rows(); ++row) {
    if (std::abs(sheet.number(row, onset) - track.edges.back()) > kRounding) {
      sheet.reject(row, "the onset is not the offset of the row before");
    }
    const double edge = sheet.number(row, offset);
    if (edge <= track.edges.back()) sheet.reject(row, "the offset is not after the onset");
    track.edges.push_back(edge);
  }
  for (const std::string& label : labels) {
    const std::size_t column = sheet.column(label);
    std::vector<double>& scores = track.scores.emplace_back(sheet.rows());
    for (std::size_t row = 0; row < sheet.rows(); ++row) scores[row] = sheet.number(row, column);
  }
  return track;
}

Track Track::of(const Scores& rows, const ScoreLayout& layout) {
  Track track{.scores = std::vector<std::vector<double>>(layout.columns())};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_score(rows[i])) track.scores[i % layout.columns()].push_back(rows[i]);
  }
  for (Samples edge = 0; edge <= std::ssize(track.scores.front()); ++edge) {
    track.edges.push_back(to_seconds(edge * layout.frame));
  }
  return track;
}

Spans Track::detect(std::size_t class_index, double threshold) const {
  Spans spans;
  for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
    if (scores[class_index][i] <= threshold) continue;
    if (spans.empty() || spans.back().offset != edges[i]) spans.push_back({edges[i], 0});
    spans.back().offset = edges[i + 1];
  }
  return spans;
}

Track Track::filtered(const std::vector<Samples>& medians) const {
  if (edges.size() < 2) return *this;
  Scores rows;
  for (std::size_t frame = 0; frame + 1 < edges.size(); ++frame) {
    for (const std::vector<double>& column : scores) rows.push_back(static_cast<float>(column[frame]));
  }
  MedianFilter filter({.classes = {.labels = std::vector<std::string>(scores.size()), .medians = medians},
                       .frame = to_samples(edges[1] - edges[0]),
                       .delays = std::vector<int>(scores.size())});
  Scores result = filter.push(rows);
  std::ranges::copy(filter.drain(), std::back_inserter(result));
  return of(result, filter.layout());
}

Detections detect(std::span<const Track> tracks, std::span<const float> thresholds) {
  Detections detections;
  for (const Track& track : tracks) {
    ClipEvents& events = detections.emplace_back();
    for (std::size_t c = 0; c < thresholds.size(); ++c) events.push_back(track.detect(c, thresholds[c]));
  }
  return detections;
}

}  // namespace sed::metrics
