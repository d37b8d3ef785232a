#include "gst-sed/sequence.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "audio/reader.h"
#include "gst-sed/pattern.h"
#include "gst-sed/start_times.h"
#include "sed/error.h"

namespace sed::tools {
namespace {

/// Recorders pause to open their next file.
constexpr std::chrono::seconds kLongestPause{10};

struct Extent {
  audio::Layout layout;
  std::chrono::nanoseconds length{};
};

/// Nothing for a bad file, which says so in its turn.
std::optional<Extent> extent_of(const Input& input) try {
  const auto reader = audio::Reader::open(input.address);
  const double seconds = static_cast<double>(reader->frames) / reader->layout.rate;
  return Extent{reader->layout, to_duration(to_samples(std::min(seconds, 1e9)))};
} catch (const Error&) {
  return std::nullopt;
}

bool goes_on(UtcTime end, UtcTime start) {
  return start >= end - kClockSlack && start <= end + kLongestPause;
}

/// What the files of one recorder share.
std::string series_of(const Input& input) {
  static const Pattern kDigits(R"(\d+)");
  return kDigits.replace(input.address, "");
}

/// A time in the hour that the clocks repeat is settled by the file that ends there.
void settle_repeated_hour(std::vector<Input>& inputs, std::map<Input*, Readings>& doubtful) {
  std::vector<const Input*> known;
  for (const Input& input : inputs) {
    if (input.start) known.push_back(&input);
  }
  for (std::size_t i = 0; i < known.size(); ++i) {
    const Input& before = *known[i];
    std::optional<Extent> extent;
    std::erase_if(doubtful, [&](const auto& entry) {
      const auto& [input, readings] = entry;
      for (const UtcTime time : readings.times) {
        if (time <= *before.start || time - *before.start > std::chrono::days(1) ||
            series_of(before) != series_of(*input))
          continue;
        if (!extent) extent = extent_of(before);
        if (!extent || !goes_on(*before.start + extent->length, time)) continue;
        input->start = time;
        known.push_back(input);
        return true;
      }
      return false;
    });
  }
}

void find_starts(std::vector<Input>& inputs, Console& console) {
  std::map<Input*, Readings> doubtful;
  for (Input& input : inputs) {
    if (input.kind != Input::Kind::file || input.start || !input.problem.empty()) continue;
    Readings readings = start_of(input.address, input.zone);
    if (readings.times.size() == 1) input.start = readings.times.front();
    if (!readings.doubt.empty()) doubtful[&input] = std::move(readings);
  }
  settle_repeated_hour(inputs, doubtful);
  for (const auto& [input, readings] : doubtful)
    console.tell(*input, readings.doubt + " It gets no time of day; see --start and --timezone.");
}

/// Whether one pipeline can serve both.
bool is_set_alike(const Input& a, const Input& b) {
  const auto settings = [](const Input& i) {
    return std::tie(i.model, i.device, i.channel, i.hop, i.lookahead, i.classes, i.thresholds, i.holds,
                    i.min_durations, i.min_levels, i.live_settings, i.clips_folder, i.before, i.after, i.plot,
                    i.zone);
  };
  return settings(a) == settings(b);
}

struct Run {
  std::vector<Input> files;
  audio::Layout layout;
  /// Where its audio ends, counted on from its first file's start.
  UtcTime end;
};

std::vector<Run> join(std::vector<Input> files) {
  std::ranges::stable_sort(files, {}, &Input::start);
  std::vector<Run> runs;
  std::map<std::string, std::vector<std::size_t>> open;
  for (Input& file : files) {
    const std::optional<Extent> extent = extent_of(file);
    std::vector<std::size_t>& candidates = open[series_of(file)];
    std::erase_if(candidates, [&](std::size_t i) { return runs[i].end + kLongestPause < *file.start; });
    // Of two recorders that keep the same hours, a file belongs to the one whose names are most like its own.
    const auto likeness = [&](std::size_t i) -> std::ptrdiff_t {
      const Input& last = runs[i].files.back();
      const bool fits = extent && extent->layout == runs[i].layout && goes_on(runs[i].end, *file.start) &&
                        file.start > last.start && is_set_alike(last, file);
      return fits ? std::ranges::mismatch(file.address, last.address).in1 - file.address.begin() : -1;
    };
    const auto best = std::ranges::max_element(candidates, {}, likeness);
    file.follows = best != candidates.end() && likeness(*best) >= 0;
    Run& run = file.follows ? runs[*best]
                            : runs.emplace_back(Run{{}, extent.value_or(Extent()).layout, *file.start});
    if (!file.follows) candidates.push_back(runs.size() - 1);
    if (*file.start - run.end > kClockSlack) run.end = *file.start;
    run.end += extent.value_or(Extent()).length;
    run.files.push_back(std::move(file));
  }
  return runs;
}

}  // namespace

void put_in_sequence(std::vector<Input>& inputs, Console& console) {
  find_starts(inputs, console);
  const auto timed = std::ranges::stable_partition(inputs, [](const Input& input) {
    return !input.join || input.kind != Input::Kind::file || !input.start || !input.problem.empty();
  });
  auto place = timed.begin();
  for (Run& run : join(timed | std::views::as_rvalue | std::ranges::to<std::vector>()))
    place = std::ranges::move(run.files, place).out;
}

}  // namespace sed::tools
