#include "events/formats.h"

#include <nlohmann/json.hpp>

#include <format>

#include "common/svg.h"

namespace sed {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1000) / 1000; }

std::string iso_8601(UtcTime time) {
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(time));
}

std::string cue_time(double seconds) {
  const auto ms = std::llround(seconds * 1000);
  return std::format("{:02}:{:02}:{:02}.{:03}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60, ms % 1000);
}

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_json(const EventRecord& e) {
  Json json{{"type", e.offset ? "offset" : "onset"},
            {"stream", e.stream},
            {"id", e.id},
            {"label", e.label},
            {"onset", rounded(e.onset)},
            {"score", rounded(e.score)}};
  if (e.offset) json.update({{"offset", rounded(*e.offset)}, {"reason", e.reason}});
  if (e.time) json["time"] = iso_8601(*e.time);
  return json_line(json);
}

std::string as_text(const EventRecord& e) {
  const std::string when = e.time ? iso_8601(*e.time) : std::format("{:8.2f} s", e.offset.value_or(e.onset));
  const std::string start = std::format("{}  {}  {:<6}  {}", printable(e.stream), when,
                                        e.offset ? "offset" : "onset", printable(e.label));
  if (!e.offset) return std::format("{} ({:.2f})\n", start, e.score);
  return std::format("{} ({:.2f}), after {:.2f} s{}\n", start, e.score, *e.offset - e.onset,
                     e.reason == "ended" ? "" : ", " + e.reason);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string plain(text);
  std::ranges::replace_if(plain, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  return plain;
}

std::string table_field(std::string_view text) {
  std::string field = text.find_first_of("=+-@") == 0 ? "'" + std::string(text) : std::string(text);
  if (field.find_first_of("\t\r\n\"") == std::string::npos) return field;
  for (std::size_t at = 0; (at = field.find('"', at)) != std::string::npos; at += 2) field.insert(at, 1, '"');
  return std::format("\"{}\"", field);
}

std::string header_of(Format format) {
  if (format == Format::tsv) return "filename\tonset\toffset\tevent_label\n";
  return format == Format::vtt ? "WEBVTT\n\n" : "";
}

std::string format_record(const EventRecord& event, Format format) {
  if (format == Format::text) return as_text(event);
  if (format == Format::jsonl) return as_json(event);
  if (!event.offset) return "";
  if (format == Format::vtt) {
    return std::format("{} --> {}\n[{}]\n\n", cue_time(event.onset), cue_time(*event.offset),
                       escape_markup(event.label));
  }
  const std::string times = std::format("{:.3f}\t{:.3f}", event.onset, *event.offset);
  if (format == Format::audacity) return std::format("{}\t{}\n", times, printable(event.label));
  return std::format("{}\t{}\t{}\n", table_field(event.stream), times, table_field(event.label));
}

std::string format_record(const StatusRecord& status, Format format) {
  if (format == Format::text) {
    const std::string level = status.state == "listening" ? std::format(", {:.0f} dBFS", status.level) : "";
    const std::string skipped = status.skipped > 0 ? std::format(", {:.1f} s skipped", status.skipped) : "";
    return std::format("{}  {}  status  {}{}{}\n", printable(status.stream), iso_8601(status.time),
                       status.state, level, skipped);
  }
  if (format != Format::jsonl) return "";
  Json json{{"type", "status"},
            {"stream", status.stream},
            {"state", status.state},
            {"time", iso_8601(status.time)},
            {"level", std::round(status.level * 10) / 10},
            {"lag", rounded(status.lag)},
            {"skipped", rounded(status.skipped)},
            {"labels", Json::array()},
            {"scores", Json::array()}};
  for (const auto& [label, score] : status.top) {
    json["labels"].push_back(label);
    json["scores"].push_back(rounded(score));
  }
  return json_line(json);
}

}  // namespace sed
