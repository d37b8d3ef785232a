#include "training/teaching/cutting.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "common/fail.h"
#include "common/text.h"
#include "engine/patterns.h"
#include "sed/names.h"
#include "training/mixing/effects.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

using metrics::Span;
using metrics::Spans;

constexpr int kMostHours = 2;
constexpr std::size_t kMostExcerpts = 12;  // of one recording
constexpr double kLongestWhole = 120;      // seconds of what must not fire
constexpr double kLongRecording = 30;      // seconds

constexpr Samples kFrame = 1280;
constexpr int kLowestBand = 4;
constexpr double kSilentDecibels = -75;
constexpr double kGap = 0.35;   // seconds within a sound
constexpr double kApart = 1.5;  // seconds between two examples
// Ratios of powers.
constexpr float kOverNoise = 6;
constexpr float kSteady = 4;
constexpr float kFaint = 0.01;
constexpr float kFaintBesideNoise = 0.05;
constexpr float kFainterExample = 0.1;

/// For each frame, the power of the sound alone: 0 where there is none.
std::vector<float> sound_powers(std::span<const float> audio) {
  if (audio.empty() || peak(audio) < from_decibels(kSilentDecibels)) return {};
  const FrontEnd& front_end = Tones::front_end();
  Matrix powers = Matrix::zeros(units_covering(std::ssize(audio), kFrame), front_end.bands - kLowestBand);
  MelSpectrogram spectrogram({{&front_end}});
  Samples time = 0;
  const auto add = [&](const Features& features) {
    for (const auto step : std::views::chunk(features.frames.front(), front_end.bands)) {
      for (auto [power, decibels] :
           std::views::zip(powers[time / kFrame], step | std::views::drop(kLowestBand)))
        power += std::pow(10.0F, decibels / 10);
      time += front_end.hop;
    }
  };
  for (const std::span piece : std::views::chunk(audio, to_samples(10))) add(spectrogram.push(piece));
  add(spectrogram.drain());

  const auto quantile = [](std::vector<float> values, int one_in) {
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / one_in);
    return values[values.size() / one_in];
  };
  std::vector<float> totals(powers.rows());
  std::vector<float> excesses(powers.rows());
  float noise = 0;
  for (std::int64_t band = 0; band < powers.width; ++band) {
    const std::vector column(std::from_range,
                             powers.values | std::views::drop(band) | std::views::stride(powers.width));
    const float floor = quantile(column, 5);
    noise += floor;
    for (auto [power, total, excess] : std::views::zip(column, totals, excesses)) {
      total += power;
      excess += std::max(0.0F, power - kOverNoise * floor);
    }
  }
  const float usual = quantile(totals, 2);
  const float most = std::ranges::max(excesses);
  const bool steady = std::ranges::max(totals) < kSteady * usual &&
                      (most < noise || to_seconds(std::ssize(audio)) < kLongRecording);
  std::vector<float> sound = steady || most <= kFaintBesideNoise * noise ? totals : excesses;
  const float faint = steady ? kFainterExample * usual : std::max(kFaint * most, kFaintBesideNoise * noise);
  std::ranges::replace_if(sound, [&](float power) { return power <= faint; }, 0);
  return sound;
}

Spans spans_of(std::span<const float> powers) {
  Spans spans;
  for (const auto [frame, power] : std::views::enumerate(powers)) {
    if (power > 0) spans.push_back({to_seconds(frame * kFrame), to_seconds((frame + 1) * kFrame)});
  }
  return metrics::merged(spans, kGap);
}

/// In order of time.
Spans loudest_of(Spans ranges, std::span<const float> powers) {
  const auto loudness = [&](const Span& range) {
    const Samples first = std::min(to_samples(range.onset) / kFrame, std::ssize(powers) - 1);
    return std::ranges::max(powers.subspan(first) |
                            std::views::take(units_covering(to_samples(range.length()), kFrame)));
  };
  std::ranges::stable_sort(ranges, std::greater(), loudness);
  const float least = kFainterExample * loudness(ranges.front());
  ranges.resize(std::min(ranges.size(), kMostExcerpts));
  std::erase_if(ranges, [&](const Span& range) { return loudness(range) < least; });
  std::ranges::sort(ranges, {}, &Span::onset);
  return ranges;
}

Spans spread_evenly(const Spans& ranges) {
  if (ranges.size() <= kMostExcerpts) return ranges;
  Spans some;
  for (std::size_t i = 0; i < kMostExcerpts; ++i) some.push_back(ranges[i * ranges.size() / kMostExcerpts]);
  return some;
}

/// For a sound, the spans with its label; for another sound, those with any other. A track with only one
/// label counts whole.
Spans marked_spans(const metrics::Annotation& annotation, const fs::path& track, Role role,
                   const std::string& label, double seconds) {
  Spans spans;
  for (const auto& [name, own] : annotation) {
    if (annotation.size() == 1 || (label_key(name) == label_key(label)) == (role == Role::sound))
      spans.append_range(own);
  }
  std::erase_if(spans, [](const Span& span) { return span.length() <= 0; });
  if (spans.empty()) fail("\"{}\" marks no stretch as \"{}\".", track.native(), label);
  spans = metrics::merged(spans);
  if (spans.back().onset >= seconds)
    fail("\"{}\" marks a sound at {} s, but the recording is {:.2f} s long.", track.native(),
         spans.back().onset, seconds);
  return spans;
}

std::string onsets_of(const Spans& ranges) {
  const auto clock = [](const Span& range) {
    const auto seconds = static_cast<int>(range.onset);
    return std::format("{}:{:02}", seconds / 60, seconds % 60);
  };
  return joined(ranges | std::views::transform(clock) | std::ranges::to<std::vector>(), ", ");
}

}  // namespace

Spans ranges_over(const Spans& spans, double apart) {
  Spans ranges;
  for (const Span& run : metrics::merged(spans, apart)) {
    const int parts = static_cast<int>(std::ceil(run.length() / Excerpt::kLongest));
    for (int i = 0; i < parts; ++i)
      ranges.push_back({run.onset + run.length() * i / parts, run.onset + run.length() * (i + 1) / parts});
  }
  return ranges;
}

Spans find_sounds(std::span<const float> audio) { return spans_of(sound_powers(audio)); }

Cut cut_recording(const fs::path& file, Role role, const std::string& label) {
  if (audio_length(file) > to_samples(kMostHours * 3600))
    fail("\"{}\" is longer than {} hours. Cut out the part to teach from.", file.native(), kMostHours);
  const Audio audio = read_audio(file);
  const double seconds = to_seconds(std::ssize(audio));
  const fs::path track = fs::path(file).replace_extension(".txt");
  const bool marked = role != Role::room && fs::exists(track);
  if (audio.empty() || peak(audio) < from_decibels(role == Role::sound ? kSilentDecibels : kSilentLevel))
    return {};
  if (role != Role::sound && !marked && seconds <= kLongestWhole) return {.excerpts = {{audio}}};

  const std::vector<float> powers = role == Role::room || marked ? std::vector<float>() : sound_powers(audio);
  const auto annotation = marked ? metrics::read_audacity_labels(track) : metrics::Annotation();
  const Spans spans = marked               ? marked_spans(annotation, track, role, label, seconds)
                      : role == Role::room ? Spans{{0, seconds}}
                                           : spans_of(powers);
  if (spans.empty()) return {};
  const Spans all = ranges_over(spans, kApart);
  const Spans ranges = powers.empty() ? spread_evenly(all) : loudest_of(all, powers);
  Cut cut{.is_rest = role == Role::other && annotation.size() > 1};
  for (const Span& range : ranges) cut.excerpts.push_back(Excerpt::of(audio, spans, range));
  std::erase_if(cut.excerpts, [](const Excerpt& excerpt) {
    return excerpt.spans.empty() || peak(excerpt.audio) < from_decibels(-90);
  });

  if (!powers.empty() && (seconds > kLongRecording || all.size() > kMostExcerpts)) {
    cut.notes.push_back(
        std::format("Of the {} sounds in \"{}\" it takes the loudest, at {}. To choose others, mark them in "
                    "Audacity and export the labels as \"{}\".",
                    all.size(), file.native(), onsets_of(ranges), track.filename().native()));
  } else if (all.size() > kMostExcerpts) {
    cut.notes.push_back(std::format("Of \"{}\" it takes {} short parts, at {}.", file.native(), ranges.size(),
                                    onsets_of(ranges)));
  }
  return cut;
}

}  // namespace sed::training
