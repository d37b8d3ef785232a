#include "sed/ensemble.h"

#include <algorithm>
#include <numeric>

#include "common/fail.h"
#include "engine/runtime.h"

namespace sed {
namespace {

constexpr Samples kShortestHop = kSampleRate / 100;
constexpr Samples kLongestWindow = Samples{60} * kSampleRate;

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

}  // namespace

Schedule Schedule::for_files(const ModelInfo& model) {
  // A clip-level member scores chunks that lie end to end, as in the paper.
  if (model.clip_level) return {.hop = to_samples(10), .lookahead = 0};
  return {.hop = to_samples(8), .lookahead = to_samples(1)};
}

class Ensemble::Stream {
 public:
  Stream(std::shared_ptr<Engine> engine, const Schedule& schedule)
      : engine_(std::move(engine)), runtime_(*engine_->runtime_), window_(schedule.window) {
    const ModelInfo& model = runtime_.model();
    hop_ = schedule.hop.value_or(model.hop);
    layout_ = {.classes = model.classes, .frame = model.frame};
    if (schedule.lookahead) std::ranges::fill(layout_.classes.lookaheads, *schedule.lookahead);
    const auto [shortest, longest] = std::ranges::minmax(layout_.classes.lookaheads);
    if (window_ > kLongestWindow) fail("The window may be {} s at most.", to_seconds(kLongestWindow));
    if (hop_ < kShortestHop) fail("The hop must be at least {} s.", to_seconds(kShortestHop));
    if (shortest < 0) fail("The look-ahead cannot be negative.");
    if (hop_ > window_ || longest > window_ - hop_) {
      fail("A hop of {} s and a look-ahead of {} s do not fit in a window of {} s.", to_seconds(hop_),
           to_seconds(longest), to_seconds(window_));
    }
    for (const Samples lookahead : layout_.classes.lookaheads) {
      layout_.delays.push_back(static_cast<int>(units_covering(lookahead, model.frame)));
    }
    longest_delay_ = std::ranges::max(layout_.delays);
    for (std::size_t c = 0; c < layout_.delays.size(); ++c)
      reach_back_ = std::max(reach_back_, layout_.delays[c] + model.classes.bridges[c] / model.frame);
    longest_pass_ = (window_ - longest) / hop_ * hop_;
    reset();
  }

  const ScoreLayout& layout() const { return layout_; }
  Samples hop() const { return hop_; }
  /// With long hops the first waits for a full window, so that a recording of one window is one plain pass.
  Samples first_hop() const { return 2 * hop_ > window_ ? window_ : hop_; }

  void reset() {
    const std::size_t front_ends = runtime_.model().front_ends.size();
    waiting_ = {.frames = std::vector<std::vector<float>>(front_ends)};
    job_ = {.features = waiting_, .window = window_};
    next_hop_ = first_hop();
    rows_ = 0;
  }

  void append(const Features& features) {
    const FrontEnds& front_ends = runtime_.model().front_ends;
    bool fits = features.begin == waiting_.end && features.end >= features.begin &&
                features.frames.size() == front_ends.size();
    for (std::size_t i = 0; fits && i < front_ends.size(); ++i) {
      fits = std::ssize(features.frames[i]) ==
             front_ends[i]->frames_in(features.begin, features.end) * front_ends[i]->bands;
    }
    if (!fits) fail("The features are not this stream's next frames of the model's front ends.");
    for (std::size_t i = 0; i < front_ends.size(); ++i) {
      waiting_.frames[i].insert(waiting_.frames[i].end(), features.frames[i].begin(),
                                features.frames[i].end());
    }
    waiting_.end = features.end;
  }

  Scores run_due_hops(bool together) {
    Scores scores;
    const Samples begin = waiting_.begin;
    while (next_hop_ <= waiting_.end) {
      const Samples reach = together ? std::min(waiting_.end, job_.features.end + longest_pass_) : 0;
      const Samples end = next_hop_ + std::max<Samples>(0, reach - next_hop_) / hop_ * hop_;
      run_until(end);
      emit_rows(end / layout_.frame, end / layout_.frame, scores);
      next_hop_ = end + hop_;
    }
    const FrontEnds& front_ends = runtime_.model().front_ends;
    waiting_.begin = job_.features.end;
    for (std::size_t i = 0; i < front_ends.size(); ++i) {
      const auto first = waiting_.frames[i].begin();
      waiting_.frames[i].erase(
          first, first + front_ends[i]->frames_in(begin, waiting_.begin) * front_ends[i]->bands);
    }
    return scores;
  }

  Scores drain() {
    if (waiting_.end > waiting_.begin) run_until(waiting_.end);
    Scores scores;
    // A short bark may be less than one frame of a coarse model, and must still be scored.
    const std::int64_t frames = std::max<std::int64_t>(1, waiting_.end / layout_.frame);
    if (waiting_.end > 0) emit_rows(frames, frames + longest_delay_, scores);
    reset();
    return scores;
  }

 private:
  void run_until(Samples end) {
    const FrontEnds& front_ends = runtime_.model().front_ends;
    Features& features = job_.features;
    features.begin = std::exchange(features.end, end);
    for (std::size_t i = 0; i < front_ends.size(); ++i) {
      const auto at = [&](Samples position) {
        return waiting_.frames[i].begin() +
               front_ends[i]->frames_in(waiting_.begin, position) * front_ends[i]->bands;
      };
      features.frames[i].assign(at(features.begin), at(end));
    }
    job_.wanted_from = std::max<std::int64_t>(0, rows_ - reach_back_) * layout_.frame;
    runtime_.batcher().run(job_);
  }

  /// The members' weighted mean for one frame. Each is interpolated linearly between its frames' centres.
  void mix(std::int64_t frame, std::span<float> mean) const {
    std::ranges::fill(mean, 0.0F);
    for (std::size_t m = 0; m < job_.scores.size(); ++m) {
      const MemberScores& member = job_.scores[m];
      if (member.values.empty()) continue;
      const auto [share, member_frame] = runtime_.members()[m];
      const auto last =
          static_cast<double>(member.values.size() - mean.size()) / static_cast<double>(mean.size());
      const Samples twice_centre = (2 * frame + 1) * layout_.frame - 2 * member.begin;
      const double position = std::clamp(
          static_cast<double>(twice_centre - member_frame) / (2.0 * static_cast<double>(member_frame)), 0.0,
          last);
      const float* before = &member.values[static_cast<std::size_t>(position) * mean.size()];
      const float* after = &member.values[static_cast<std::size_t>(std::ceil(position)) * mean.size()];
      const auto part = static_cast<float>(position - std::floor(position));
      for (std::size_t c = 0; c < mean.size(); ++c)
        mean[c] += share * (before[c] + part * (after[c] - before[c]));
    }
  }

  void emit_rows(std::int64_t end_frame, std::int64_t end_row, Scores& scores) {
    const std::int64_t columns = std::ssize(layout_.delays);
    const std::int64_t first_row = rows_ - std::ssize(scores) / columns;
    scores.resize((end_row - first_row) * columns, kNoScore);
    const std::int64_t first_frame = std::clamp<std::int64_t>(rows_ - reach_back_, 0, end_frame);
    const std::int64_t frames = end_frame - first_frame;
    std::vector<float> mean(columns);
    std::vector<float> means(columns * frames);  // [class][frame]
    for (std::int64_t i = 0; i < frames; ++i) {
      mix(first_frame + i, mean);
      // Written so that a NaN from absurd weights reads as 0, not as kNoScore.
      for (std::int64_t c = 0; c < columns; ++c)
        means[c * frames + i] = mean[c] > 0 ? std::min(mean[c], 1.0F) : 0;
    }
    for (std::int64_t c = 0; c < columns; ++c) {
      const std::span column = std::span(means).subspan(c * frames, frames);
      const std::int64_t gap = layout_.classes.bridges[c] / layout_.frame;
      const std::int64_t shift = first_frame + layout_.delays[c];
      for (std::int64_t row = std::max(rows_, shift); row < std::min(end_row, shift + frames); ++row)
        scores[(row - first_row) * columns + c] = bridged(column, row - shift, gap);
    }
    rows_ = end_row;
  }

  std::shared_ptr<Engine> engine_;
  Engine::Runtime& runtime_;
  Samples window_;
  Samples hop_ = 0;
  Samples longest_pass_ = 0;
  ScoreLayout layout_;
  int longest_delay_ = 0;
  std::int64_t reach_back_ = 0;  // how many frames before a row its scores depend on

  Features waiting_;
  Hop job_;  // the latest, with its scores
  Samples next_hop_ = 0;
  std::int64_t rows_ = 0;
};

Ensemble::Ensemble(std::shared_ptr<Engine> engine, const Schedule& schedule)
    : stream_(std::make_unique<Stream>(std::move(engine), schedule)) {}
Ensemble::Ensemble(Ensemble&&) noexcept = default;
Ensemble& Ensemble::operator=(Ensemble&&) noexcept = default;
Ensemble::~Ensemble() = default;

Scores Ensemble::push(const Features& features) {
  stream_->append(features);
  return stream_->run_due_hops(false);
}

Scores Ensemble::catch_up(std::span<const Features> backlog) {
  for (const Features& features : backlog) stream_->append(features);
  return stream_->run_due_hops(true);
}

Scores Ensemble::drain() { return stream_->drain(); }
void Ensemble::reset() { stream_->reset(); }
const ScoreLayout& Ensemble::layout() const { return stream_->layout(); }
Samples Ensemble::hop() const { return stream_->hop(); }
Samples Ensemble::block() const { return std::gcd(stream_->hop(), stream_->first_hop()); }
Samples Ensemble::longest_wait() const { return stream_->first_hop(); }

}  // namespace sed
