#include <algorithm>
#include <ranges>

#include "engine/pattern_member.h"
#include "training/teaching/fitting.h"

namespace sed::training {
namespace {

/// The similarity from which two excerpts are the same sound: of two recordings, and of one, where even one
/// dog's barks are much alike.
constexpr float kSame = 0.65, kSameInOneRecording = 0.8;
/// A pattern has to last through this share of the rooms and microphones.
constexpr double kLeastCopiesFound = 0.45;
constexpr double kSlackSeconds = 0.24;
constexpr std::int64_t kFewestFrames = 4;
constexpr std::size_t kMostPatterns = 8;

struct Candidate {
  std::size_t sample;
  Matrix tones, pattern;
  /// Its pattern's similarity in each candidate's tones.
  Vector matches = {};
};

float peak_of(const Matrix& tones, std::span<const Matrix> patterns) {
  return std::ranges::fold_left(similarities(tones, patterns), 0.0F, std::ranges::max);
}

/// Without what lies around the sound, which may be the next part of a long tune.
Matrix tones_within(const Excerpt& excerpt) {
  const Matrix tones = tones_of(excerpt.audio);
  const auto frame_at = [&](double seconds) {
    return std::clamp<std::int64_t>(to_samples(seconds) / Tones::kFrame, 0, tones.rows());
  };
  return tones.part(frame_at(excerpt.extent().onset - kSlackSeconds),
                    frame_at(excerpt.extent().offset + kSlackSeconds));
}

/// Few patterns that match all the samples but `left_out`: the most typical first.
std::vector<Matrix> cover(std::span<const Candidate> candidates, std::optional<std::size_t> left_out = {}) {
  std::vector<std::size_t> open;
  for (const auto& [i, candidate] : std::views::enumerate(candidates)) {
    if (candidate.sample != left_out) open.push_back(i);
  }
  const auto recurs = [&](const Candidate& own) {
    return std::ranges::any_of(std::views::zip(candidates, own.matches), [&](const auto& pair) {
      const auto& [other, match] = pair;
      return other.sample != own.sample && other.sample != left_out && match >= kSame;
    });
  };
  std::vector<Matrix> patterns;
  while (!open.empty() && patterns.size() < kMostPatterns) {
    const auto support = [&](std::size_t i) {
      return std::ranges::fold_left(open, 0.0F,
                                    [&](float sum, std::size_t j) { return sum + candidates[i].matches[j]; });
    };
    const Candidate& best = candidates[std::ranges::max(open, {}, support)];
    patterns.push_back(best.pattern);
    const auto is_matched = [&](std::size_t j) {
      return &candidates[j] == &best || best.matches[j] >= kSame;
    };
    std::vector<std::size_t> covered;
    for (const std::size_t j : open | std::views::filter(is_matched)) covered.push_back(candidates[j].sample);
    // What else a covered sample holds is part of the sound only if another sample has it too.
    std::erase_if(open, [&](std::size_t j) {
      return is_matched(j) ||
             (std::ranges::contains(covered, candidates[j].sample) && !recurs(candidates[j]));
    });
  }
  return patterns;
}

Trial try_leaving_out(std::span<const Sample> samples, std::span<const Candidate> candidates) {
  Trial trial;
  int copies = 0;
  for (const auto& [s, sample] : std::views::enumerate(samples)) {
    const std::vector<Matrix> patterns = cover(candidates, s);
    const auto is_found = [&](const Excerpt& excerpt) {
      return peak_of(tones_of(excerpt.audio), patterns) > Tunes::kThreshold;
    };
    trial.found.push_back(std::ranges::any_of(sample.excerpts, is_found));
    if (!trial.found.back()) trial.strays.push_back(sample.name);
    for (const auto& [excerpt, own] : std::views::zip(sample.excerpts, sample.copies)) {
      if (!is_found(excerpt)) continue;
      for (const Excerpt& copy : own | std::views::stride(2)) {
        trial.copies_found += is_found(copy) ? 1 : 0;
        ++copies;
      }
    }
  }
  trial.copies_found /= std::max(1, copies);
  return trial;
}

}  // namespace

Vector similarities(const Matrix& tones, std::span<const Matrix> patterns, std::span<const Matrix> rivals) {
  std::vector<Matrix> all(patterns.begin(), patterns.end());
  all.append_range(rivals);
  Patterns::State state;
  const std::vector matches = Patterns(all).match(tones, state);
  Vector best;
  for (const std::span now : std::views::chunk(matches, all.size()))
    best.push_back(winner(now.first(patterns.size()), now.subspan(patterns.size())).similarity);
  return best;
}

Matrix pattern_of(const Excerpt& excerpt, std::span<const Excerpt> copies) {
  const std::int64_t frames =
      std::max(kFewestFrames, units_covering(to_samples(excerpt.extent().length()), Tones::kFrame));
  const auto unbent = copies | std::views::stride(2);
  Vector mean;
  for (const Excerpt& copy : unbent) {
    const std::int64_t first = to_samples(copy.extent().onset) / Tones::kFrame;
    add_scaled(mean, tones_of(copy.audio).part(first, first + frames).values,
               1 / static_cast<double>(unbent.size()));
  }
  return {Tones::kBands, mean};
}

std::optional<Tunes> fit_tunes(std::span<const Sample> samples, bool one_recording) {
  std::vector<Candidate> candidates;
  for (const auto& [s, sample] : std::views::enumerate(samples)) {
    for (const auto& [excerpt, copies] : std::views::zip(sample.excerpts, sample.copies))
      candidates.push_back({static_cast<std::size_t>(s), tones_within(excerpt), pattern_of(excerpt, copies)});
  }
  std::vector<bool> repeated(samples.size());
  for (Candidate& candidate : candidates) {
    for (const Candidate& other : candidates) {
      candidate.matches.push_back(peak_of(other.tones, {&candidate.pattern, 1}));
      if (other.sample != candidate.sample &&
          candidate.matches.back() >= (one_recording ? kSameInOneRecording : kSame))
        repeated[other.sample] = true;
    }
  }
  if (2 * std::ranges::count(repeated, true) <= std::ssize(samples)) return std::nullopt;
  Tunes tunes{cover(candidates), try_leaving_out(samples, candidates)};
  return tunes.trial.copies_found >= kLeastCopiesFound ? std::optional(tunes) : std::nullopt;
}

}  // namespace sed::training
