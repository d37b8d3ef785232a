#include "training/mixing/placement.h"

#include <algorithm>

#include "training/mixing/effects.h"

namespace sed::training {
namespace {

constexpr Samples kLongestPiece = Samples{20} * kSampleRate;
constexpr double kShortestLoop = 1.5;
constexpr double kShortestEvent = 0.02;
constexpr double kAtTheStart = 0.08;  // how often it begins with the scene, as in a trimmed file

/// The part of a clip that is played.
struct Cut {
  std::span<const float> source;
  Samples start;
  Samples length;  // in the scene
  metrics::Spans spans;
};

/// A steady sound is cut from one of its spans, and looped if that is too short. Others play as they are.
Cut cut(std::span<const float> source, const metrics::Spans& spans, const MixSettings::Class& kind,
        double speed, Random& random) {
  const metrics::Span longest = std::ranges::max(spans, {}, &metrics::Span::length);
  if (kind.steady && longest.length() > kShortestLoop && random.chance(0.5)) {
    source = source.first(std::min(std::ssize(source), to_samples(longest.offset)))
                 .subspan(to_samples(longest.onset));
    const Samples start = random.below(std::ssize(source));
    const double seconds = random.log_uniform(kShortestLoop, 16);
    return {source, start, to_samples(seconds), {{0, to_seconds(start) + seconds * speed}}};
  }
  Samples start = std::max<Samples>(0, to_samples(spans.front().onset - random.uniform(0, 0.5)));
  auto length = static_cast<Samples>(static_cast<double>(std::ssize(source) - start) / speed);
  if (const Samples most = to_samples(random.log_uniform(kind.shortest, 10)); length > most) {
    start += random.below(static_cast<Samples>(static_cast<double>(length - most) * speed) + 1);
    length = most;
  }
  return {source, start, length, spans};
}

}  // namespace

std::optional<PlacedSound> place_sound(std::span<const float> clip, const MixSettings::Class& kind,
                                       double speed, Samples scene_length, Random& random) {
  const Samples piece = std::min(std::ssize(clip), kLongestPiece);
  clip = clip.subspan(random.below(std::ssize(clip) - piece + 1), piece);
  const Activity activity = find_activity(clip, kind.rule);
  if (activity.spans.empty()) return std::nullopt;
  const Cut part = cut(clip, kind.steady ? activity.spans : activity.distinct, kind, speed, random);

  // It may have begun before the scene, and may go on after it.
  const Samples at =
      random.chance(kAtTheStart) ? 0 : random.below(scene_length + part.length / 3) - part.length / 2;
  const Samples begin = std::max<Samples>(0, at);
  const Samples end = std::min(scene_length, at + part.length);
  if (end <= begin) return std::nullopt;
  const double first = static_cast<double>(part.start) + static_cast<double>(begin - at) * speed;
  PlacedSound sound{.audio = play(part.source, first, speed, end - begin), .begin = begin};
  const auto draw_fade = [&] { return to_samples(random.log_uniform(0.003, kind.steady ? 0.15 : 0.02)); };
  const Samples fade_in = draw_fade();
  fade_edges(sound.audio, at < 0 ? 0 : fade_in, end < at + part.length ? 0 : draw_fade());
  amplify(sound.audio, 1 / activity.level);

  const auto in_scene = [&](const metrics::Spans& spans) {
    const auto place = [&](double time) {
      return std::clamp(to_seconds(at) + (time - to_seconds(part.start)) / speed, to_seconds(begin),
                        to_seconds(end));
    };
    metrics::Spans placed;
    for (const metrics::Span& span : spans) placed.push_back({place(span.onset), place(span.offset)});
    std::erase_if(placed, [](const metrics::Span& span) { return span.length() <= kShortestEvent; });
    return placed;
  };
  sound.events = in_scene(part.spans);
  if (!kind.steady) sound.possible = in_scene(activity.spans);
  return sound;
}

}  // namespace sed::training
