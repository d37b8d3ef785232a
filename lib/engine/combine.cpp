#include "engine/combine.h"

#include <algorithm>
#include <utility>

namespace sed {
namespace {

struct FrameRange {
  std::int64_t first = 0, end = 0;
};

/// The highest level that the scores reach on both sides of `frame`, with at most `gap` frames between.
float bridged(std::span<const float> scores, std::int64_t frame, std::int64_t gap) {
  std::int64_t left = frame;
  std::int64_t right = frame;
  float level = scores[frame];
  // Only a move of the lower side can raise the level.
  for (float before = level, after = level; right - left <= gap; level = std::min(before, after)) {
    if (before <= after ? left == 0 : right + 1 == std::ssize(scores)) break;
    if (before <= after) {
      before = std::max(before, scores[--left]);
    } else {
      after = std::max(after, scores[++right]);
    }
  }
  return level;
}

float combined(Combining combining, float score, float own) {
  switch (combining) {
    case Combining::mean:
      return score + own;
    case Combining::max:
      return std::max(score, own);
    case Combining::min:
      return std::min(score, own);
    case Combining::veto:
      return score * (1 - own);
  }
  std::unreachable();
}

/// A frame of the model's, between two of a member's.
struct Between {
  const float *before, *after;
  float share;
};

Between between(const Share& share, const MemberFrames& member, Samples frame, std::int64_t index) {
  const std::int64_t width = std::ssize(share.classes);
  const Samples twice = std::clamp((2 * index + 1) * frame - 2 * member.begin - share.frame, Samples{0},
                                   2 * share.frame * (std::ssize(member.values) / width - 1));
  const auto [whole, rest] = std::div(twice, 2 * share.frame);
  const float* before = &member.values[whole * width];
  return {before, rest > 0 ? before + width : before,
          static_cast<float>(rest) / static_cast<float>(2 * share.frame)};
}

/// Works a member into the scores, which are [class][frame] for `all` of the model's frames.
void add_member(const Share& share, const MemberFrames& member, std::span<const float> totals, Samples frame,
                FrameRange all, std::span<const FrameRange> needed, std::span<float> scores) {
  std::vector<Between> places;
  places.reserve(all.end - all.first);
  for (std::int64_t i = all.first; i < all.end; ++i) places.push_back(between(share, member, frame, i));
  for (std::size_t k = 0; k < share.classes.size(); ++k) {
    if (share.weights[k] == 0) continue;
    const std::size_t c = share.classes[k];
    const float part = share.weights[k] / (share.combining == Combining::mean ? totals[c] : 1);
    for (std::int64_t i = needed[c].first - all.first; i < needed[c].end - all.first; ++i) {
      const auto& [before, after, towards] = places[i];
      float& score = scores[c * places.size() + i];
      score = combined(share.combining, score, part * (before[k] + towards * (after[k] - before[k])));
    }
  }
}

/// The model's scores for `all` frames, as [class][frame]. Only those that each class has `needed` are valid.
std::vector<float> combine(const ScoreLayout& layout, std::span<const Share> shares,
                           std::span<const MemberFrames> members, FrameRange all,
                           std::span<const FrameRange> needed) {
  std::vector<float> totals(layout.columns());
  for (const Share& share : shares) {
    if (share.combining != Combining::mean) continue;
    for (std::size_t k = 0; k < share.classes.size(); ++k) totals[share.classes[k]] += share.weights[k];
  }
  std::vector<float> scores(layout.columns() * (all.end - all.first));
  for (const bool averaged : {true, false}) {
    for (std::size_t m = 0; m < members.size(); ++m) {
      if (!members[m].values.empty() && (shares[m].combining == Combining::mean) == averaged)
        add_member(shares[m], members[m], totals, layout.frame, all, needed, scores);
    }
  }
  // Written so that a NaN from absurd weights reads as 0, not as kNoScore.
  for (float& score : scores) score = score > 0 ? std::min(score, 1.0F) : 0;
  return scores;
}

}  // namespace

Share share_of(const Manifest& manifest, const MemberSpec& member) {
  const std::vector<std::string>& all = manifest.classes.labels;
  Share share{.combining = member.combine};
  for (const std::string& label : manifest.labels_of(member)) {
    share.classes.push_back(std::ranges::find(all, label) - all.begin());
    share.weights.push_back(static_cast<float>(member.weight_of(label)));
  }
  return share;
}

std::int64_t first_frame_for(const ScoreLayout& layout, std::int64_t row) {
  Samples reach = 0;
  for (std::size_t c = 0; c < layout.columns(); ++c)
    reach = std::max(reach, layout.delays[c] * layout.frame + layout.classes.bridges[c]);
  return std::max<std::int64_t>(0, row - reach / layout.frame);
}

void append_rows(const ScoreLayout& layout, std::span<const Share> shares,
                 std::span<const MemberFrames> members, HopRows range, Scores& rows) {
  const FrameRange all{std::min(first_frame_for(layout, range.first), range.frames), range.frames};
  const auto gap_of = [&](std::size_t c) { return layout.classes.bridges[c] / layout.frame; };
  const auto frames_of = [&](std::size_t c, std::int64_t margin) {
    return FrameRange{std::max(all.first, range.first - layout.delays[c] - margin),
                      std::min(all.end, range.end - layout.delays[c] + margin)};
  };
  std::vector<FrameRange> needed(layout.columns());
  for (std::size_t c = 0; c < needed.size(); ++c) needed[c] = frames_of(c, gap_of(c));
  const std::vector<float> scores = combine(layout, shares, members, all, needed);

  const std::size_t size = rows.size();
  rows.resize(size + (range.end - range.first) * layout.columns(), kNoScore);
  for (std::size_t c = 0; c < layout.columns(); ++c) {
    const std::span column = std::span(scores).subspan(c * (all.end - all.first), all.end - all.first);
    const std::int64_t gap = gap_of(c);
    for (auto [i, end] = frames_of(c, 0); i < end; ++i) {
      rows[size + (i + layout.delays[c] - range.first) * layout.columns() + c] =
          gap > 0 ? bridged(column, i - all.first, gap) : column[i - all.first];
    }
  }
}

}  // namespace sed
