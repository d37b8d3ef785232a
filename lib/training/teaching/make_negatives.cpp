#include <algorithm>
#include <ranges>

#include "common/fail.h"
#include "engine/patterns.h"
#include "training/data/clip_list.h"
#include "training/teaching/cutting.h"
#include "training/teaching/listener.h"

namespace sed::training {
namespace {

constexpr Samples kSpan = 25600;
constexpr std::int64_t kMostDimensions = 320;

constexpr double kWhiteningShare = 0.3;  // of the file, at most

/// As many are heard as the file has room for, within these bounds.
constexpr Range<std::int64_t> kClips{800, 2000};
constexpr int kFewestClips = 20;
constexpr int kClipsOfAGroup = 2;
/// Rare classes are drawn again and again, and no class or label may swamp the rest.
constexpr int kLeastOfAClass = 30, kMostOfAClass = 160;
constexpr Samples kClipLength = Samples{5} * kSampleRate;
constexpr double kBend = 0.15;
constexpr int kWindowsOfAClip = 3;
constexpr std::size_t kBackgrounds = 150;

constexpr Samples kLongestOrdinary = Samples{60} * kSampleRate;
constexpr Samples kOrdinaryStep = Samples{2} * kSampleRate;
constexpr std::int64_t kStretch = 40;  // frames of tones
constexpr std::int64_t kTonalOneIn = 3;

// Shares of the file, beside the whitening.
constexpr double kSoundsShare = 0.3, kOrdinaryShare = 0.45, kTonesShare = 0.22;

using Clips = std::vector<ClipEntry>;

/// Single sounds of all kinds, from as many recordings as possible.
Clips choose_sounds(const Clips& shuffled, std::int64_t count, Random& random) {
  Clips chosen;
  std::map<std::string, int> of_group;
  std::map<std::string, int> of_class;
  std::map<std::string, Clips> classes;
  const auto choose = [&](const ClipEntry& clip) {
    chosen.push_back(clip);
    for (const std::string& label : clip.labels) ++of_class[label];
  };
  for (const ClipEntry& clip : shuffled) {
    if (clip.kind == "impulse_response") continue;
    for (const std::string& label : clip.labels) {
      if (clip.kind != "scene") classes[label].push_back(clip);
    }
    const bool enough = std::ssize(chosen) >= count ||
                        (!clip.labels.empty() && of_class[clip.labels.front()] >= kMostOfAClass);
    if (clip.kind == "clip" && !enough && ++of_group[clip.group] <= kClipsOfAGroup) choose(clip);
  }
  if (std::ssize(chosen) < kFewestClips)
    fail("Negatives need at least {} clips of single sounds, and the data holds {}.", kFewestClips,
         chosen.size());
  for (const auto& [label, clips] : classes) {
    while (of_class[label] < kLeastOfAClass) choose(random.pick(clips));
  }
  std::ranges::shuffle(chosen, random.engine());
  return chosen;
}

bool is_ordinary(const ClipEntry& clip) {
  return clip.kind == "background" || clip.kind == "music" ||
         (clip.kind == "clip" && clip.labels == std::vector<std::string>{"Speech"});
}

class Maker {
 public:
  explicit Maker(const NegativesRequest& request)
      : request_(request),
        trunks_(request.model, request.members),
        span_(std::max<Samples>(1, kSpan / trunks_.frame())),
        clips_(read_clip_list(request.data)) {
    std::erase_if(clips_, [](const ClipEntry& clip) { return clip.valid; });
    std::ranges::shuffle(clips_, random_.engine());
  }

  Negatives make() {
    made_ = {.trunks = trunks_.names(), .digest = trunks_.digest(), .span = span_ * trunks_.frame()};
    const std::int64_t width = std::ranges::fold_left(trunks_.widths(), 0, std::plus());
    const auto affordable =
        static_cast<std::int64_t>(kWhiteningShare * static_cast<double>(request_.bytes)) / (2 * (width + 1));
    const std::int64_t dimensions =
        std::max<std::int64_t>(2, std::min({kMostDimensions, width, affordable}) / 2 * 2);
    const auto room = static_cast<double>(request_.bytes - 2 * dimensions * (width + 1));
    const auto rows_in = [&](double share, std::int64_t columns) {
      return static_cast<std::int64_t>(share * room) / (columns / 2);
    };
    add_sounds(dimensions, rows_in(kSoundsShare, dimensions + 2 * std::int64_t{sizeof(std::int64_t)}));
    add_ordinary(rows_in(kOrdinaryShare, dimensions), rows_in(kTonesShare, Tones::kBands) / kStretch);
    return std::move(made_);
  }

 private:
  /// A few of the windows that hold its sound.
  Matrix sample(const Excerpt& excerpt) {
    const Matrix windows = trunks_.embed(excerpt.audio).windows(0, span_);
    const auto frames =
        telling_frames(excerpt.spans, windows.rows(), to_seconds(trunks_.frame()), to_seconds(made_.span));
    Matrix some;
    for (int i = 0; i < kWindowsOfAClip; ++i) some.add(windows[random_.pick(frames)]);
    return some;
  }

  void add_sounds(std::int64_t dimensions, std::int64_t rows) {
    std::vector<Audio> backgrounds;
    for (const ClipEntry& clip : clips_) {
      if (clip.kind == "background" && clip.labels.empty() && backgrounds.size() < kBackgrounds)
        backgrounds.push_back(read_audio(clip.path, 0, 2 * kClipLength));
    }
    std::erase_if(backgrounds, std::ranges::empty);

    const Clips sounds = choose_sounds(clips_, std::clamp(rows / 2, kClips.least, kClips.most), random_);
    Matrix samples;
    Matrix changes;
    Matrix kept;
    for (const auto& [index, clip] : std::views::enumerate(sounds)) {
      request_.progress(0.6 * static_cast<double>(index) / static_cast<double>(sounds.size()));
      Excerpt excerpt{read_audio(clip.path, 0, kClipLength)};
      excerpt.spans = find_sounds(excerpt.audio);
      if (excerpt.spans.empty()) continue;
      const double speed = std::exp(random_.uniform(-kBend, kBend));
      for (const Excerpt& version : {excerpt, spoil(excerpt, speed, backgrounds, random_)}) {
        const Matrix windows = sample(version);
        samples.append(windows);
        if (kept.rows() >= rows) continue;
        for (const std::string& label : clip.labels) made_.classes[label].push_back(kept.rows());
        kept.add(windows[0]);
      }
      for (std::int64_t row = samples.rows() - kWindowsOfAClip; row < samples.rows(); ++row) {
        changes.add(samples[row]);
        for (auto [change, clean] :
             std::views::zip(changes[changes.rows() - 1], samples[row - kWindowsOfAClip]))
          change -= clean;
      }
    }
    if (kept.rows() < kFewestClips) fail("The clips in \"{}\" are silent.", request_.data.native());
    made_.whitening = fit_whitening(samples, changes, trunks_.widths(), dimensions);
    made_.sounds = Summariser(made_.whitening)(kept);
  }

  void add_ordinary(std::int64_t rows, std::int64_t stretches) {
    const Summariser summarise(made_.whitening);
    const std::int64_t step = std::max<Samples>(1, kOrdinaryStep / trunks_.frame());
    std::int64_t next = 0;
    Matrix tones;
    for (const ClipEntry& clip : clips_ | std::views::filter(is_ordinary)) {
      const bool wants_tones = tones.rows() < kTonalOneIn * stretches * kStretch;
      if (made_.ordinary.rows() >= rows && !wants_tones) break;
      request_.progress(0.6 + 0.4 * static_cast<double>(made_.ordinary.rows()) / static_cast<double>(rows));
      const Audio audio = read_audio(clip.path, 0, kLongestOrdinary);
      if (wants_tones) tones.append(tones_of(audio));
      const Matrix windows = trunks_.embed(audio).windows(0, span_);
      for (; next < windows.rows() && made_.ordinary.rows() < rows; next += step)
        made_.ordinary.append(summarise(windows.part(next, next + 1)));
      next = std::max<std::int64_t>(0, next - windows.rows());
    }
    made_.ordinary_hours = to_seconds(made_.ordinary.rows() * step * trunks_.frame()) / 3600;
    keep_most_tonal(tones, stretches);
  }

  /// No pattern matches mere noise, so the other stretches need not be kept.
  void keep_most_tonal(const Matrix& tones, std::int64_t count) {
    std::vector<std::pair<float, std::int64_t>> stretches;
    for (std::int64_t first = 0; first + kStretch <= tones.rows(); first += kStretch) {
      const Matrix stretch = tones.part(first, first + kStretch);
      stretches.emplace_back(dot(stretch.values, stretch.values), first);
    }
    made_.tones_hours = to_seconds(std::ssize(stretches) * kStretch * Tones::kFrame) / 3600;
    std::ranges::sort(stretches, std::greater());
    stretches.resize(std::min(std::ssize(stretches), count));
    std::ranges::sort(stretches, {}, &std::pair<float, std::int64_t>::second);
    for (const auto& [energy, first] : stretches) made_.tones.append(tones.part(first, first + kStretch));
  }

  const NegativesRequest& request_;
  Trunks trunks_;
  std::int64_t span_;  // in frames
  Random random_{0, "negatives", 0};
  Clips clips_;
  Negatives made_;
};

}  // namespace

Negatives make_negatives(const NegativesRequest& request) { return Maker(request).make(); }

}  // namespace sed::training
