#include "engine/combine.h"

#include <algorithm>
#include <utility>

namespace sed {
namespace {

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

/// Works a member into the scores, which are [class][frame] for the model's frames [first, end).
void add_member(const Share& share, const MemberFrames& member, std::span<const float> totals, Samples frame,
                std::int64_t first, std::int64_t end, std::span<float> scores) {
  const std::size_t width = share.classes.size();
  std::vector<float> parts = share.weights;
  for (std::size_t k = 0; k < width; ++k) {
    if (parts[k] > 0 && share.combining == Combining::mean) parts[k] /= totals[share.classes[k]];
  }
  const auto last = static_cast<double>(member.values.size() - width) / static_cast<double>(width);
  for (std::int64_t i = first; i < end; ++i) {
    const Samples twice_centre = (2 * i + 1) * frame - 2 * member.begin;
    const double position =
        std::clamp(static_cast<double>(twice_centre - share.frame) / (2.0 * static_cast<double>(share.frame)),
                   0.0, last);
    const float* before = &member.values[static_cast<std::size_t>(position) * width];
    const float* after = &member.values[static_cast<std::size_t>(std::ceil(position)) * width];
    const auto between = static_cast<float>(position - std::floor(position));
    for (std::size_t k = 0; k < width; ++k) {
      float& score = scores[share.classes[k] * (end - first) + i - first];
      if (parts[k] > 0)
        score = combined(share.combining, score, parts[k] * (before[k] + between * (after[k] - before[k])));
    }
  }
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

std::vector<float> combine(const ScoreLayout& layout, std::span<const Share> shares,
                           std::span<const MemberFrames> members, std::int64_t first, std::int64_t end) {
  std::vector<float> totals(layout.columns());
  for (const Share& share : shares) {
    if (share.combining != Combining::mean) continue;
    for (std::size_t k = 0; k < share.classes.size(); ++k) totals[share.classes[k]] += share.weights[k];
  }
  const std::int64_t frames = end - first;
  std::vector<float> scores(layout.columns() * frames);
  for (const bool averaged : {true, false}) {
    for (std::size_t m = 0; m < members.size(); ++m) {
      if (!members[m].values.empty() && (shares[m].combining == Combining::mean) == averaged)
        add_member(shares[m], members[m], totals, layout.frame, first, end, scores);
    }
  }
  // Written so that a NaN from absurd weights reads as 0, not as kNoScore.
  for (float& score : scores) score = score > 0 ? std::min(score, 1.0F) : 0;

  for (std::size_t c = 0; c < layout.columns(); ++c) {
    const std::int64_t gap = layout.classes.bridges[c] / layout.frame;
    if (gap == 0) continue;
    const std::span column = std::span(scores).subspan(c * frames, frames);
    const std::vector means(column.begin(), column.end());
    for (std::int64_t i = 0; i < frames; ++i) column[i] = bridged(means, i, gap);
  }
  return scores;
}

std::int64_t first_frame_for(const ScoreLayout& layout, std::int64_t row) {
  Samples reach = 0;
  for (std::size_t c = 0; c < layout.columns(); ++c)
    reach = std::max(reach, layout.delays[c] * layout.frame + layout.classes.bridges[c]);
  return std::max<std::int64_t>(0, row - reach / layout.frame);
}

void append_rows(const ScoreLayout& layout, std::span<const Share> shares,
                 std::span<const MemberFrames> members, HopRows range, Scores& rows) {
  const std::int64_t first_frame = std::min(first_frame_for(layout, range.first), range.frames);
  const std::int64_t frames = range.frames - first_frame;
  const std::vector<float> scores = combine(layout, shares, members, first_frame, range.frames);
  for (std::int64_t row = range.first; row < range.end; ++row) {
    for (std::size_t c = 0; c < layout.columns(); ++c) {
      const std::int64_t frame = row - layout.delays[c] - first_frame;
      rows.push_back(frame >= 0 && frame < frames ? scores[c * frames + frame] : kNoScore);
    }
  }
}

}  // namespace sed
