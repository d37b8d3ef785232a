#include "events/formats.h"

#include <nlohmann/json.hpp>

#include <ctime>
#include <format>

#include "common/fail.h"
#include "common/svg.h"

namespace sed {
namespace {

using Json = nlohmann::ordered_json;

double rounded(double value) { return std::round(value * 1000) / 1000; }

std::string iso_8601(UtcTime time) {
  return std::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(time));
}

double seconds(Samples time) { return rounded(to_seconds(time)); }

std::string cue_time(Samples time) {
  const auto ms = std::llround(to_seconds(time) * 1000);
  return std::format("{:02}:{:02}:{:02}.{:03}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60, ms % 1000);
}

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_json(const Event& e) {
  Json json{{"type", e.offset ? "offset" : "onset"},
            {"stream", e.stream},
            {"id", e.id},
            {"label", e.label},
            {"onset", seconds(e.onset)},
            {"score", rounded(e.score)}};
  if (e.offset)
    json.update({{"offset", seconds(*e.offset)}, {"reason", to_string(e.reason)}, {"count", e.count}});
  if (e.offset && e.level) json["level"] = std::round(*e.level * 10.0) / 10;
  if (e.began) json["time"] = iso_8601(*e.time());
  return json_line(json);
}

std::string text_line(const std::string& stream, std::optional<UtcTime> time, Samples position,
                      std::string_view kind, const std::string& rest) {
  const std::string when = time ? iso_8601(*time) : std::format("{:8.2f} s", to_seconds(position));
  return printable(std::format("{}  {}  {:<6}  {}", stream, when, kind, rest)) + "\n";
}

std::string as_text(const Event& e) {
  std::string rest = std::format("{} ({:.2f})", e.label, e.score);
  if (!e.offset) return text_line(e.stream, e.began, e.onset, "onset", rest);
  rest += std::format(", after {:.2f} s", to_seconds(*e.offset - e.onset));
  if (e.count > 1) rest += std::format(", {} times", e.count);
  if (e.level) rest += std::format(", {:.0f} dBFS", *e.level);
  if (e.reason != Reason::ended) rest += std::format(", {}", to_string(e.reason));
  return text_line(e.stream, e.time(), *e.offset, "offset", rest);
}

std::string local_time(UtcTime time, const std::string& zone) {
  return std::format("{:%F %T}", std::chrono::floor<std::chrono::seconds>(time + utc_offset(time, zone)));
}

/// Its times of day are local and name no zone, since that is what spreadsheets take for a time.
std::string as_csv(const Event& e, const std::string& zone) {
  const std::string clock =
      !e.began ? ",,"
               : std::format("{},{},{:g}", local_time(*e.began, zone), local_time(*e.time(), zone),
                             static_cast<double>(utc_offset(*e.began, zone).count()) / 3600);
  return std::format("{},{},{},{:.3f},{:.3f},{:.3f},{},{},{:.3f},{}\n", table_field(e.stream, ','),
                     table_field(e.label, ','), clock, to_seconds(e.onset), to_seconds(*e.offset),
                     to_seconds(*e.offset - e.onset), e.count, e.level ? std::format("{:.1f}", *e.level) : "",
                     e.score, to_string(e.reason));
}

}  // namespace

std::chrono::seconds utc_offset(UtcTime time, const std::string& zone) {
  if (zone.empty()) {  // std::chrono::current_zone() would ignore TZ
    const std::time_t since_1970 = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
    std::tm local{};
    localtime_r(&since_1970, &local);
    return std::chrono::seconds(local.tm_gmtoff);
  }
  try {
    return std::chrono::locate_zone(zone)->get_info(time).offset;
  } catch (const std::runtime_error&) {
    fail("Unknown time zone \"{}\"; give a name such as \"Europe/Berlin\" or \"UTC\".", zone);
  }
}

std::string table_field(std::string_view text, char separator) {
  std::string field = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  // Tabs and line ends are safe between quotes.
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find_first_of("\t\r\n"), text.size());
    field += printable(text.substr(0, end)) + std::string(text.substr(end, 1));
  }
  // A spreadsheet may split a CSV file at semicolons.
  if (field.find_first_of(separator == ',' ? "\t\r\n\",;" : "\t\r\n\"") == std::string::npos) return field;
  for (std::size_t at = 0; (at = field.find('"', at)) != std::string::npos; at += 2) field.insert(at, 1, '"');
  return std::format("\"{}\"", field);
}

std::string header_of(Format format) {
  switch (format) {
    case Format::tsv:
      return "filename\tonset\toffset\tevent_label\n";
    case Format::vtt:
      return "WEBVTT\n\n";
    case Format::csv:  // without the byte order mark, Excel does not read it as UTF-8
      return "\uFEFFfilename,event_label,start,end,utc_offset,onset,offset,duration,count,level,score,"
             "reason\n";
    case Format::raven:
      return "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
             "Begin File\tFile Offset (s)\tAnnotation\tScore\n";
    default:
      return "";
  }
}

std::string format_record(const Event& event, Format format, const std::string& zone, std::int64_t number) {
  if (is_stream(format)) return format == Format::text ? as_text(event) : as_json(event);
  if (!event.offset) return "";
  const std::string times = std::format("{:.3f}\t{:.3f}", to_seconds(event.onset), to_seconds(*event.offset));
  switch (format) {
    case Format::vtt:
      return std::format("{} --> {}\n[{}]\n\n", cue_time(event.onset), cue_time(*event.offset),
                         escape_markup(printable(event.label)));
    case Format::csv:
      return as_csv(event, zone);
    case Format::raven:
      return std::format("{}\tSpectrogram 1\t1\t{}\t0\t{}\t{}\t{:.3f}\t{}\t{:.3f}\n", number, times,
                         kSampleRate / 2, table_field(printable(event.stream)), to_seconds(event.onset),
                         table_field(event.label), event.score);
    case Format::audacity:
      return std::format("{}\t{}\n", times, printable(event.label));
    default:
      return std::format("{}\t{}\t{}\n", table_field(event.stream), times, table_field(event.label));
  }
}

std::string format_recorded(Event event, Format format, const std::string& zone, std::int64_t number) {
  if (format != Format::text || !event.began) return format_record(event, format, zone, number);
  const std::string when = ", at " + local_time(*event.time(), zone);
  event.began.reset();
  std::string line = as_text(event);
  return line.insert(line.size() - 1, when);
}

std::string format_record(const ClipRecord& clip, Format format) {
  if (format == Format::text) return text_line(clip.stream, clip.began, clip.onset, "clip", clip.location);
  if (format != Format::jsonl) return "";
  Json json{{"type", "clip"},  {"stream", clip.stream},        {"location", clip.location},
            {"ids", clip.ids}, {"onset", seconds(clip.onset)}, {"offset", seconds(clip.offset)}};
  if (clip.began) json["time"] = iso_8601(*clip.began);
  return json_line(json);
}

std::string format_record(const StatusRecord& status, Format format) {
  if (format == Format::text) {
    const std::string level = status.state == "listening" ? std::format(", {:.0f} dBFS", status.level) : "";
    const std::string skipped =
        status.skipped > 0 ? std::format(", {:.1f} s skipped", to_seconds(status.skipped)) : "";
    return text_line(status.stream, status.time, 0, "status", status.state + level + skipped);
  }
  if (format != Format::jsonl) return "";
  Json json{{"type", "status"},
            {"stream", status.stream},
            {"state", status.state},
            {"time", iso_8601(status.time)},
            {"level", std::round(status.level * 10) / 10},
            {"lag", seconds(status.lag)},
            {"skipped", seconds(status.skipped)},
            {"labels", Json::array()},
            {"scores", Json::array()}};
  if (!status.model.empty()) json["model"] = status.model;
  if (!status.settings.empty()) json["settings"] = status.settings;
  for (const auto& [label, score] : status.top) {
    json["labels"].push_back(label);
    json["scores"].push_back(rounded(score));
  }
  return json_line(json);
}

}  // namespace sed
