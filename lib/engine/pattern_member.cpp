#include "engine/pattern_member.h"

#include <cmath>
#include <ranges>

#include "common/fail.h"

namespace sed {
namespace {

/// A match also vouches for the part of its pattern that has just sounded, up to so many frames.
constexpr std::int64_t kReach = 11;

struct Memory {
  Tones tones;
  Patterns::State state;
  std::int64_t first = 0;  // the frame of the first scores
  Matrix scores;
};

}  // namespace

std::string PatternMember::name_of(bool rival, int number, const std::string& label) {
  return name_for(std::format("{}.{}", rival ? "rival" : "pattern", number), label);
}

PatternMember::PatternMember(const std::vector<std::string>& labels, const std::filesystem::path& weights) {
  Matrices file = read_matrices(weights);
  std::vector<Matrix> patterns;
  for (const std::string& label : labels) {
    const auto add = [&](bool rival) {
      for (int i = 0; file.contains(name_of(rival, i, label)); ++i)
        patterns.push_back(file[name_of(rival, i, label)]);
      return patterns.size();
    };
    Class own{.first = patterns.size(), .rivals = add(false), .end = add(true)};
    const std::vector<float>& score = file[name_for("score", label)].values;
    const auto fits = [](const Matrix& pattern) { return pattern.width == Tones::kBands; };
    if (own.first == own.rivals || score.size() != 2 || !std::ranges::all_of(patterns, fits))
      fail("The weights \"{}\" hold no whole pattern for {}.", weights.native(), label);
    own.factor = score[0];
    own.bias = score[1];
    classes_.push_back(own);
  }
  patterns_ = Patterns(patterns);
}

Member::Shape PatternMember::shape() const {
  return {.front_ends = {&Tones::front_end()}, .scores = {Tones::kFrame, static_cast<int>(classes_.size())}};
}

Member::Work PatternMember::start(Hops hops, std::size_t index) const {
  Samples fresh = 0;
  for (const Hop* hop : hops) fresh += hop->features.end - hop->features.begin;
  const auto finish = [=, this] {
    for (Hop* hop : hops) score(*hop, index);
  };
  return {fresh * patterns_.frames() * Tones::kBands / Tones::kFrame, finish};
}

void PatternMember::score(Hop& hop, std::size_t index) const {
  if (!hop.memories[index])
    hop.memories[index] = std::make_shared<Memory>(Memory{.scores = {std::ssize(classes_)}});
  auto& [tones, state, first, scores] = *static_cast<Memory*>(hop.memories[index].get());
  const std::vector matches = patterns_.match(tones.push(hop.frames_of(&Tones::front_end())), state);
  for (const std::span now : std::views::chunk(matches, patterns_.size())) {
    const std::int64_t last = scores.rows();
    scores.values.resize((last + 1) * scores.width);
    for (const auto& [c, own] : std::views::enumerate(classes_)) {
      const Patterns::Match best = winner(now.subspan(own.first, own.rivals - own.first),
                                          now.subspan(own.rivals, own.end - own.rivals));
      const float score = 1 / (1 + std::exp(-own.factor * best.similarity - own.bias));
      for (std::int64_t row = last - std::min({best.position, kReach, last}); row <= last; ++row)
        scores[row][c] = std::max(scores[row][c], score);
    }
  }
  // One frame earlier than the hop asks, for interpolation.
  const std::int64_t old = std::min(hop.wanted_from / Tones::kFrame - 1 - first, scores.rows() - 1);
  if (old > 0) {
    scores = scores.part(old, scores.rows());
    first += old;
  }
  hop.scores[index] = {first * Tones::kFrame, scores.values};
}

}  // namespace sed
