#include "gst-sed/start_times.h"

#include <algorithm>
#include <charconv>

#include "audio/riff.h"
#include "common/files.h"
#include "events/formats.h"
#include "gst-sed/pattern.h"

namespace sed::tools {
namespace {

using namespace std::chrono;
using Date = year_month_day;

constexpr std::size_t kLongestMetadata = 1 << 14;

// The groups of a date are 1 to 3, and these follow.
enum Group {
  kJoint = 4,
  kHour,
  kColon,
  kMinute,
  kSecond,
  kFraction,
  kHalf,
  kUtc,
  kSign,
  kZoneHour,
  kZoneMinute
};
constexpr const char* kClock =
    R"(( at |[-_ .T/]{0,3})(\d\d|\d(?=[-.:]))([-_.:h]?)(\d\d)(?:[-_.:m]?(\d\d)(?:[.,]?(\d{1,9}))?)?(?!\d))"
    R"((?:[^a-z0-9]{0,3}([ap])m(?![a-z]))?(?:[_ ]?(Z|UTC|GMT)(?![a-z]))?(?:([-+])(\d\d?):?(\d\d)?(?!\d))?)";

template <typename Number = int>
Number number(std::string_view digits) {
  Number value = 0;
  std::from_chars(digits.begin(), digits.end(), value);
  return value;
}

/// A recorder whose clock was never set is in 1970.
std::optional<Date> date_of(const std::string& y, const std::string& m, const std::string& d) {
  const Date date(year(number(y)), month(number(m)), day(number(d)));
  return date.ok() && date.year() > 1970y && date.year() < 2200y ? std::optional(date) : std::nullopt;
}

Readings in_zone(UtcTime shown, const std::string& zone) {
  Readings readings;
  for (const days side : {days(-1), days(1)}) {
    const UtcTime time = shown - utc_offset(shown + side, zone);
    if (time + utc_offset(time, zone) == shown && !std::ranges::contains(readings.times, time))
      readings.times.push_back(time);
  }
  if (readings.times.size() == 2) readings.doubt = "Its time came twice, when the clocks went back.";
  if (readings.times.empty()) readings.doubt = "Its time was skipped, when the clocks went forward.";
  return readings;
}

Readings on(std::optional<Date> date, const std::vector<std::string>& found, const std::string& zone) {
  int hour = number(found[kHour]);
  if (!found[kHalf].empty()) hour = hour % 12 + (found[kHalf] == "p" || found[kHalf] == "P" ? 12 : 0);
  if (!date || hour > 23 || number(found[kMinute]) > 59 || number(found[kSecond]) > 59) return {};
  const UtcTime shown = sys_days(*date) + hours(hour) + minutes(number(found[kMinute])) +
                        seconds(number(found[kSecond])) +
                        nanoseconds(number((found[kFraction] + "000000000").substr(0, 9)));
  // After a time in a name, "-01" may as well count the files.
  const bool is_iso = found[kJoint] == "T" || found[kColon] == ":";
  const bool is_offset = !found[kSign].empty() && number(found[kZoneHour]) < 15 &&
                         (!found[kUtc].empty() || found[kColon] == ":" ||
                          (!found[kZoneMinute].empty() && (is_iso || found[kSign] == "+") &&
                           number(found[kZoneMinute]) % 15 == 0));
  if (!is_offset) return found[kUtc].empty() ? in_zone(shown, zone) : Readings{{shown}};
  const minutes offset = hours(number(found[kZoneHour])) + minutes(number(found[kZoneMinute]));
  return {{found[kSign] == "+" ? shown - offset : shown + offset}};
}

const std::string& year_first() {
  static const std::string kExpression =
      std::string(R"((?<!\d)(\d{4})[-_.:/ ]?(\d\d)[-_.:/ ]?(\d\d))") + kClock;
  return kExpression;
}

Readings from_metadata(const std::filesystem::path& path, const std::string& zone) {
  constexpr std::size_t kBwfDateAt = 320, kBwfDateSize = 10, kBwfTimeSize = 8;
  static const Pattern kGuano(R"((?m)^Timestamp:[ \t]*([^\r\n\x00]+))");
  static const Pattern kAudioMoth(R"(Recorded at ([\d:]{8}) (\d\d)/(\d\d)/(\d{4}) \((UTC[-+: \d]*)\))");
  std::string guano;
  std::string bwf;
  std::string comments = read_part(path, kLongestMetadata);
  for (const audio::Chunk& chunk : audio::riff_chunks(path)) {
    const auto content = [&] {
      return read_part(path, std::min(chunk.size, kLongestMetadata), chunk.offset);
    };
    if (chunk.id == "guan") guano = content();
    if (chunk.id == "bext") bwf = content();
    if (chunk.id == "LIST") comments += content();
  }
  std::vector<std::string> stamps;
  if (const auto found = kGuano.find(guano); !found.empty()) stamps.push_back(found[1]);
  if (auto found = kAudioMoth.find(comments); !found.empty()) {
    std::ranges::replace(found[5], ' ', '0');
    stamps.push_back(std::format("{}-{}-{}T{}{}", found[4], found[3], found[2], found[1], found[5]));
  }
  if (bwf.size() >= kBwfDateAt + kBwfDateSize + kBwfTimeSize)
    stamps.push_back(bwf.substr(kBwfDateAt, kBwfDateSize) + " " +
                     bwf.substr(kBwfDateAt + kBwfDateSize, kBwfTimeSize));
  for (const std::string& stamp : stamps) {
    if (Readings readings = read_time(stamp, zone); !readings.times.empty() || !readings.doubt.empty())
      return readings;
  }
  return {};
}

Readings from_name(const std::string& name, const std::string& zone) {
  static const Pattern kYearFirst(year_first());
  static const Pattern kYearLast(std::string(R"((?<!\d)(\d\d)[-_. ]?(\d\d)[-_. ]?((?:19|20)\d\d))") + kClock);
  static const Pattern kShortYear(std::string(R"((?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d))") + kClock);
  const Readings ambiguous{.doubt = "The date in its name can be read in several ways."};

  if (const auto found = kYearFirst.find(name); !found.empty()) {
    Readings readings = on(date_of(found[1], found[2], found[3]), found, zone);
    const bool may_count_files =
        found[kSecond].empty() && found[kColon].empty() && found[kHour] == "00" && found[kMinute] != "00";
    if (may_count_files && !readings.times.empty())
      return {.doubt = "The number in its name may be a time or a count."};
    if (!readings.times.empty() || !readings.doubt.empty()) return readings;
  }
  if (const auto found = kYearLast.find(name); !found.empty()) {
    const auto day_first = date_of(found[3], found[2], found[1]);
    const auto month_first = date_of(found[3], found[1], found[2]);
    return day_first && month_first && day_first != month_first
               ? ambiguous
               : on(day_first ? day_first : month_first, found, zone);
  }
  const auto found = kShortYear.find(name);
  if (found.empty()) return {};
  const auto date = date_of("20" + found[1], found[2], found[3])
                        .or_else([&] { return date_of("20" + found[3], found[2], found[1]); })
                        .or_else([&] { return date_of("20" + found[3], found[1], found[2]); });
  return on(date, found, "UTC").times.empty() ? Readings() : ambiguous;
}

}  // namespace

Readings read_time(const std::string& text, const std::string& zone) {
  static const Pattern kWhole(R"(^\s*)" + year_first() + R"(\s*$)");
  const auto found = kWhole.find(text);
  return found.empty() ? Readings() : on(date_of(found[1], found[2], found[3]), found, zone);
}

Readings start_of(const std::filesystem::path& path, const std::string& zone) {
  static const Pattern kTimeOfDay(R"(^\d\d[-_.:]?\d\d[-_.:]?\d\d$)");
  if (Readings readings = from_metadata(path, zone); !readings.times.empty() || !readings.doubt.empty())
    return readings;
  // Some recorders make a folder for each day.
  return from_name(kTimeOfDay.is_in(path.stem()) ? path.parent_path().filename() / path.stem() : path.stem(),
                   zone);
}

}  // namespace sed::tools
