#include "gst-sed/report/log_reader.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "common/fail.h"
#include "common/files.h"
#include "gst-sed/pattern.h"
#include "gst-sed/rules.h"
#include "gst-sed/start_times.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using Json = nlohmann::json;

constexpr std::size_t kLongestLine = 1 << 20;
constexpr double kMostSeconds = 1e9;

std::optional<UtcTime> time_of(const std::string& text) {
  const Readings readings = read_time(text, "UTC");
  return readings.times.empty() ? std::nullopt : std::optional(readings.times.front());
}

Samples seconds_in(const Json& line, const char* key) {
  const double seconds = line.value(key, 0.0);
  if (std::abs(seconds) > kMostSeconds) fail("A time is out of range.");
  return to_samples(seconds);
}

/// A log and its clips may have been moved together.
std::string find_clip(const fs::path& location, const Input& log) {
  const fs::path beside = fs::path(log.address).parent_path() / location.parent_path().filename();
  for (const fs::path& place :
       {fs::path(log.clips_folder) / location.filename(), beside / location.filename()}) {
    std::error_code absent;
    if (place.has_parent_path() && fs::exists(place, absent)) return place;
  }
  return location;
}

void add_line(const Json& line, const Input& log, Findings& findings) {
  const std::string type = line.at("type");
  const std::string stream = line.at("stream");
  const std::optional<UtcTime> time = time_of(line.value("time", ""));
  if (type == "status") {
    findings.add(StatusRecord{.stream = stream,
                              .state = line.at("state"),
                              .time = time.value(),
                              .model = line.value("model", ""),
                              .settings = line.value("settings", "")});
  } else if (type == "clip") {
    findings.add(ClipRecord{.stream = stream,
                            .location = find_clip(line.at("location").get<std::string>(), log),
                            .ids = line.at("ids"),
                            .onset = seconds_in(line, "onset")});
  } else if (type == "onset" || type == "offset") {
    Event event{.id = line.value("id", std::uint64_t{0}),
                .score = line.value("score", 1.0F),
                .onset = seconds_in(line, "onset"),
                .label = line.at("label"),
                .count = std::max(1, line.value("count", 1)),
                .stream = stream,
                .began = time};
    if (type == "offset") event.offset = std::max(event.onset, seconds_in(line, "offset"));
    if (event.offset && time) *event.began -= to_duration(*event.offset - event.onset);
    if (line.contains("level")) event.level = line["level"];
    findings.add(findings.source_of(stream), event);
  }
}

void absorb(Episode& first, Episode& next, Samples distance) {
  first.event.offset = first.event.onset + std::max(first.length(), distance + next.length());
  first.event.count += next.event.count;
  first.event.score = std::max(first.event.score, next.event.score);
  first.event.level = std::max(first.event.level, next.event.level);
  for (const Episode::Clip& clip : next.clips) {
    if (!std::ranges::contains(first.clips, clip.location, &Episode::Clip::location))
      first.clips.push_back(clip);
  }
  next.is_dropped = true;
}

/// A log holds no scores, so a threshold is one for an episode's highest.
void apply_rules(const Input& log, std::vector<std::string> labels, std::span<Episode> episodes) {
  std::map<std::string, std::size_t> index;
  for (const Episode& episode : episodes) {
    const auto [entry, is_new] = index.try_emplace(episode.event.label, 0);
    if (!is_new) continue;
    entry->second = std::ranges::find(labels, episode.event.label) - labels.begin();
    if (entry->second == labels.size()) labels.push_back(episode.event.label);
  }
  const Rules rules(log, labels);
  std::map<std::pair<std::string, std::size_t>, Episode*> open;
  for (Episode& episode : episodes) {
    const Event& event = episode.event;
    const std::size_t c = index[event.label];
    episode.is_dropped = !rules.wanted[c] || event.score < rules.thresholds[c] ||
                         (event.level && event.level < rules.min_levels[c]);
    if (episode.is_dropped || !rules.holds[c]) continue;
    Episode*& last = open[{event.began ? episode.source : event.stream, c}];
    const Samples distance =
        last == nullptr ? -1
        : event.began && last->event.began
            ? to_samples(std::chrono::duration<double>(*event.began - *last->event.began).count())
            : event.onset - last->event.onset;
    if (distance >= 0 && distance - last->length() < to_samples(*rules.holds[c])) {
      absorb(*last, episode, distance);
    } else {
      last = &episode;
    }
  }
  for (Episode& episode : episodes)
    episode.is_dropped |= episode.event.offset &&
                          to_seconds(episode.length()) < rules.min_durations[index[episode.event.label]];
}

}  // namespace

std::string read_log(const Input& log, const std::vector<std::string>& known_labels, Findings& findings) {
  const MappedFile file(log.address);
  const std::size_t first = findings.episodes.size();
  std::size_t good = 0;
  std::vector<std::size_t> bad;
  for (const auto& [number, range] : file.bytes() | std::views::split('\n') | std::views::enumerate) {
    const std::string_view line(range);
    if (line.find_first_not_of(" \r") == std::string_view::npos) continue;
    try {
      add_line(Json::parse(line.substr(0, kLongestLine)), log, findings);
      ++good;
    } catch (const std::exception&) {
      bad.push_back(number + 1);
    }
  }
  if (good == 0 && !bad.empty()) fail("\"{}\" is not a log of gst-sed's JSON lines.", log.address);
  const std::span episodes = std::span(findings.episodes).subspan(first);
  apply_rules(log, known_labels, episodes);
  if (const std::string settings = describe_settings(log); settings != describe_settings({})) {
    for (const Episode& episode : episodes)
      findings.sources[episode.source].setups.insert("Chosen from its log: " + settings);
  }
  return bad.empty() ? ""
                     : std::format("{} of its lines cannot be read, and are left out. The first is line {}.",
                                   bad.size(), bad.front());
}

std::optional<UtcTime> first_time_in(const fs::path& log) {
  static const Pattern kTime(R"-("time": ?"([^"]*)")-");
  const auto found = kTime.find(read_part(log, 4096));
  return found.empty() ? std::nullopt : time_of(found[1]);
}

}  // namespace sed::tools
