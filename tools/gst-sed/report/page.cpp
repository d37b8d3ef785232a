#include "gst-sed/report/page.h"

#include <glib.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "common/svg.h"
#include "common/text.h"
#include "config.h"
#include "events/formats.h"
#include "glue/handles.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using namespace std::chrono;

// NOLINTBEGIN(modernize-avoid-c-arrays)
constexpr char kStyle[] = {
#embed "page.css" suffix(, 0)
};
constexpr char kScript[] = {
#embed "page.js" suffix(, 0)
};
// NOLINTEND(modernize-avoid-c-arrays)

constexpr std::size_t kMostUnfolded = 3000, kMostGaps = 100, kMostUnread = 20;
constexpr seconds kShortestGap{3};
constexpr days kLongestBlank{7};
constexpr Samples kRunUp = kSampleRate;
/// The least minutes of each shade in the heat map.
constexpr std::array kShades{1, 5, 15, 30};

std::string text(std::string_view plain) { return escape_markup(printable(plain)); }

std::string readable(std::string label) {
  std::ranges::replace(label, '_', ' ');
  return text(label);
}

std::string counted(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string lasting(nanoseconds length) {
  const auto whole = round<seconds>(length).count();
  if (length < 10s) return std::format("{:.1f} s", duration<double>(length).count());
  if (whole < 60) return std::format("{} s", whole);
  return whole < 3600 ? std::format("{} min {} s", whole / 60, whole % 60)
                      : std::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string loudness(std::optional<float> level) { return level ? std::format("{:.0f} dBFS", *level) : ""; }

/// In order, with those closer than `slack` as one.
std::vector<Span> merged(std::vector<Span> spans, nanoseconds slack) {
  std::ranges::sort(spans, {}, &Span::begin);
  std::vector<Span> result;
  for (const Span& span : spans) {
    if (result.empty() || span.begin > result.back().end + slack) result.push_back(span);
    result.back().end = std::max(result.back().end, span.end);
  }
  return result;
}

nanoseconds length_of(const std::vector<Span>& spans) {
  return std::ranges::fold_left(
      spans, 0ns, [](nanoseconds sum, const Span& span) { return sum + (span.end - span.begin); });
}

struct Total {
  std::size_t episodes = 0, sounds = 0;
  Samples length = 0, longest = 0;
  std::optional<float> level;

  void add(const Episode& episode) {
    ++episodes;
    sounds += episode.event.count;
    length += episode.length();
    longest = std::max(longest, episode.length());
    level = std::max(level, episode.event.level);
  }
};

class Page {
 public:
  Page(const Findings& findings, fs::path folder) : findings_(findings), folder_(std::move(folder)) {
    for (const Episode& episode : findings.episodes) {
      if (episode.is_dropped) continue;
      episodes_.push_back(&episode);
      totals_[episode.event.label].add(episode);
      if (episode.event.began) sounded_.push_back({*episode.event.began, *episode.event.time()});
    }
    std::ranges::stable_sort(episodes_, {}, [](const Episode* episode) {
      const Event& event = episode->event;
      return std::tuple(!event.began, event.began, std::string_view(event.stream), event.onset);
    });
    for (const Findings::Source& source : findings.sources | std::views::values)
      recorded_.append_range(source.spans);
    sounded_ = merged(std::move(sounded_), 0s);
    recorded_ = merged(std::move(recorded_), kShortestGap);
  }

  std::string render() && {
    const std::string title =
        totals_.size() == 1 ? "Sound report: " + readable(totals_.begin()->first) : "Sound report";
    put("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
        "<meta name=viewport content=\"width=device-width, "
        "initial-scale=1\">\n<title>{0}</title>\n<style>\n{1}</style>\n<h1>{0}</h1>\n",
        title, std::string_view(kStyle));
    // The episodes show which folders of clips are needed, which is said above them.
    std::string start = std::exchange(html_, {});
    put_episodes();
    const std::string episodes = std::exchange(html_, std::move(start));
    put_summary();
    put_heat_map();
    put_sources();
    put_gaps();
    put("{}<audio controls hidden></audio>\n<script>\n{}</script>\n</html>\n", episodes,
        std::string_view(kScript));
    return std::move(html_);
  }

 private:
  template <typename... Args>
  void put(std::format_string<Args...> format, Args&&... args) {
    std::format_to(std::back_inserter(html_), format, std::forward<Args>(args)...);
  }

  /// As the clocks showed it.
  sys_seconds local(UtcTime time) const { return floor<seconds>(time + utc_offset(time, findings_.zone)); }
  std::string date_and_time(UtcTime time) const { return std::format("{:%a %d %b %Y, %T}", local(time)); }

  std::string zone_name(const Span& period) const {
    const auto offset = [&](UtcTime time) {
      const minutes ahead = floor<minutes>(utc_offset(time, findings_.zone));
      return std::format("UTC{}{:%R}", ahead < 0min ? "-" : "+", abs(ahead));
    };
    const std::string offsets =
        offset(period.begin) +
        (offset(period.begin) == offset(period.end) ? "" : ", then " + offset(period.end));
    return findings_.zone.empty() ? offsets : text(findings_.zone) + ", " + offsets;
  }

  void put_summary() {
    std::vector<Span> all = recorded_;
    all.append_range(sounded_);
    all = merged(std::move(all), 0s);
    if (!all.empty()) {
      put("<p>{} to {} <small>({})</small>\n", date_and_time(all.front().begin),
          date_and_time(all.back().end), zone_name({all.front().begin, all.back().end}));
    }
    put("<p class=note>The sounds were detected automatically, by gst-sed {}. It can miss a sound, or take "
        "one for another. An episode is a sound with its short pauses. Levels are relative to the loudest "
        "that the microphone can record (0 dBFS), and are not a noise meter's decibels.\n",
        SED_VERSION);
    if (!clip_folders_.empty()) {
      put("<p class=note>To play the clips, keep this page together with the folder <b>{}</b>.\n",
          joined(clip_folders_ | std::views::values | std::views::transform(text), "</b> and <b>"));
    }
    put("<h2>Totals</h2>\n");
    if (totals_.empty()) return put("<p>Nothing was detected.\n");
    put("<table><thead><tr><th>Sound<th>Episodes<th>Single sounds<th>In all<th>Longest<th>Loudest<tbody>\n");
    for (const auto& [label, total] : totals_) {
      put("<tr><td>{}<td><b>{}</b><td>{}<td>{}<td>{}<td>{}\n", readable(label), total.episodes, total.sounds,
          lasting(to_duration(total.length)), lasting(to_duration(total.longest)), loudness(total.level));
    }
    put("</table>\n");
  }

  struct Hour {
    nanoseconds sounded{}, recorded{};
    bool has_episode = false;
  };

  std::map<sys_days, std::array<Hour, 24>> hours_of_days() const {
    std::map<sys_days, std::array<Hour, 24>> calendar;
    const auto spread = [&](const Span& span, nanoseconds Hour::* sum) {
      UtcTime time = span.begin;
      do {
        const UtcTime shown = time + utc_offset(time, findings_.zone);
        const nanoseconds step = std::min(span.end - time, floor<hours>(shown) + 1h - shown);
        Hour& hour = calendar[floor<days>(shown)][floor<hours>(shown - floor<days>(shown)).count()];
        hour.*sum += step;
        hour.has_episode |= sum == &Hour::sounded;
        time += step;
      } while (time < span.end);
    };
    for (const Span& span : sounded_) spread(span, &Hour::sounded);
    for (const Span& span : recorded_) spread(span, &Hour::recorded);
    for (auto day = calendar.begin(); day != calendar.end() && std::next(day) != calendar.end(); ++day) {
      if (std::next(day)->first - day->first <= kLongestBlank) calendar.try_emplace(day->first + days(1));
    }
    return calendar;
  }

  void put_heat_map() {
    const auto calendar = hours_of_days();
    if (calendar.empty()) return;
    put("<h2>Minutes of episodes in each hour</h2>\n<table class=map><thead><tr><th>Hour");
    for (int hour = 0; hour < 24; ++hour) put("<th>{}", hour);
    put("<tbody>\n");
    for (const auto& [day, hours] : calendar) {
      put("<tr><th>{:%a %d %b}", day);
      for (const Hour& hour : hours) {
        const auto count =
            std::max<std::int64_t>(static_cast<int>(hour.has_episode), ceil<minutes>(hour.sounded).count());
        const bool is_short = !recorded_.empty() && hour.recorded < 59min;
        put("<td class=\"h{}{}\">", std::ranges::upper_bound(kShades, count) - kShades.begin(),
            !is_short                         ? ""
            : hour.recorded > 0s || count > 0 ? " part"
                                              : " off");
        if (count > 0) put("{}", count);
      }
      put("\n");
    }
    const auto put_key = [&](const std::string& style, const std::string& meaning) {
      put(" <span><span class=\"key {}\"></span>{}</span>", style, meaning);
    };
    put("</table>\n<p class=\"note legend\">Rounded up.");
    put_key("h0", "none");
    for (const auto [shade, least] : kShades | std::views::enumerate)
      put_key(std::format("h{}", shade + 1), std::format("{}+", least));
    put_key("part", "partly recorded");
    put_key("off", "not recorded");
    put("\n");
  }

  void put_sources() {
    put("<h2>What was listened to</h2>\n<table><thead><tr><th>Source<th>Recorded<th>Model and "
        "settings<tbody>\n");
    for (const auto& [name, source] : findings_.sources) {
      const nanoseconds length = length_of(merged(source.spans, 0s)) + to_duration(source.untimed);
      put("<tr><td>{}<td>{}", text(name),
          source.spans.empty() && length == 0s ? "Not known" : lasting(length));
      if (source.files > 0) put(" in {}", counted(source.files, "file"));
      if (source.untimed_files > 0) put(", {} with no known time of day", source.untimed_files);
      if (!source.unread.empty()) {
        put("<br>{} could not be read: {}", counted(source.unread.size(), "file"),
            text(joined(source.unread | std::views::take(kMostUnread), ", ")));
      }
      put("<td>{}\n",
          source.setups.empty() ? "Not known" : joined(source.setups | std::views::transform(text), "<br>"));
    }
    put("</table>\n<p class=note>Settings that are not named are the model's own.\n");
  }

  void put_gaps() {
    if (recorded_.empty()) return;
    std::vector<std::pair<const std::string*, Span>> gaps;
    nanoseconds missing{};
    for (const auto& [name, source] : findings_.sources) {
      const std::vector<Span> spans = merged(source.spans, kShortestGap);
      for (const auto& [before, after] : spans | std::views::pairwise) {
        gaps.emplace_back(&name, Span{before.end, after.begin});
        missing += after.begin - before.end;
      }
    }
    put("<h2>Time not recorded</h2>\n");
    if (gaps.empty()) return put("<p>None, from the start of the recording to its end.\n");
    put("<p>{}, in {}.{}\n", lasting(missing), counted(gaps.size(), "gap"),
        gaps.size() > kMostGaps ? " These are the longest." : "");
    std::ranges::stable_sort(gaps, {}, [](const auto& gap) { return gap.second.begin - gap.second.end; });
    gaps.resize(std::min(gaps.size(), kMostGaps));
    std::ranges::stable_sort(gaps, {}, [](const auto& gap) { return gap.second.begin; });
    put("<table><thead><tr><th>Source<th>From<th>To<th>Length<tbody>\n");
    for (const auto& [name, gap] : gaps)
      put("<tr><td>{}<td>{}<td>{}<td>{}\n", text(*name), date_and_time(gap.begin), date_and_time(gap.end),
          lasting(gap.end - gap.begin));
    put("</table>\n");
  }

  void put_episodes() {
    if (episodes_.empty()) return;
    const bool is_folded = episodes_.size() > kMostUnfolded;
    const bool names_sources = findings_.sources.size() > 1;
    put("<h2>Episodes</h2>\n{}",
        is_folded ? "<p class=note>Open a day to see or to print its episodes.\n" : "");
    const auto is_same_day = [&](const Episode* a, const Episode* b) {
      if (!a->event.began || !b->event.began) return !a->event.began && a->event.stream == b->event.stream;
      return floor<days>(local(*a->event.began)) == floor<days>(local(*b->event.began));
    };
    for (const auto day : episodes_ | std::views::chunk_by(is_same_day)) {
      const Event& first = day.front()->event;
      Total total;
      for (const Episode* episode : day) total.add(*episode);
      put("<details{}><summary>{} <small>{}, {}</small></summary>{}\n<table "
          "class=day><thead><tr><th>{}<th>Sound<th>Length<th>Single sounds<th>Loudest<th>Clip<tbody>\n",
          is_folded ? "" : " open",
          first.began ? std::format("{:%A %d %B %Y}", local(*first.began)) : text(first.stream),
          counted(total.episodes, "episode"), lasting(to_duration(total.length)),
          is_folded ? "<script type=text/plain>" : "", first.began ? "Time" : "Time in the file");
      for (const Episode* episode : day) put_row(*episode, names_sources);
      put("</table>{}</details>\n", is_folded ? "</script>" : "");
    }
  }

  void put_row(const Episode& episode, bool names_source) {
    const Event& event = episode.event;
    if (event.began) put("<tr><td>{:%T}", local(*event.began));
    if (!event.began) put("<tr><td>{:%T}", floor<seconds>(to_duration(event.onset)));
    if (names_source && event.began) put(" <small>{}</small>", text(episode.source));
    put("<td>{}<td>{}<td>{}<td>{}<td>", readable(event.label),
        event.offset ? lasting(to_duration(episode.length())) : "Not known", event.count,
        loudness(event.level));
    for (int number = 0; const Episode::Clip& clip : episode.clips) {
      std::error_code deleted;
      const fs::path path(clip.location);
      if (path.extension() != ".flac" || !fs::exists(path, deleted)) continue;
      const auto [folder, is_new] = clip_folders_.try_emplace(path.parent_path());
      if (is_new)
        folder->second = fs::weakly_canonical(fs::absolute(path)).parent_path().lexically_relative(folder_);
      const auto link =
          gst::own(g_uri_escape_string((fs::path(folder->second) / path.filename()).c_str(), "/", FALSE));
      ++number;
      put("<a href=\"{}\" data-at={:.1f}>{}</a>", link.get(),
          to_seconds(std::max<Samples>(0, clip.at - kRunUp)), number == 1 ? "Play" : std::to_string(number));
    }
    put("\n");
  }

  const Findings& findings_;
  fs::path folder_;
  std::vector<const Episode*> episodes_;
  std::map<std::string, Total> totals_;
  std::vector<Span> sounded_, recorded_;
  /// Each with the way to it from the page.
  std::map<fs::path, std::string> clip_folders_;
  std::string html_;
};

}  // namespace

std::string render_page(const Findings& findings, const fs::path& folder) {
  return Page(findings, folder).render();
}

}  // namespace sed::tools
