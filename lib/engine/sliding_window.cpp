#include "engine/sliding_window.h"

#include <algorithm>

#include "common/fail.h"
#include "engine/runtime.h"

namespace sed {
namespace {

constexpr Samples kShortestHop = kSampleRate / 100;
constexpr Samples kLongestWindow = Samples{60} * kSampleRate;

}  // namespace

SlidingWindow::SlidingWindow(std::shared_ptr<Engine> engine, const Schedule& schedule)
    : engine_(std::move(engine)),
      window_(schedule.window),
      lends_thread_(schedule.lends_thread && engine_->device() == "cpu") {
  const ModelInfo& model = engine_->model();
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
  for (const Samples lookahead : layout_.classes.lookaheads)
    layout_.delays.push_back(static_cast<int>(units_covering(lookahead, model.frame)));
  longest_pass_ = (window_ - longest) / hop_ * hop_;
  // A GPU replays recorded hops, which are all of one length.
  if (engine_->device() == "cpu")
    longest_rest_ =
        std::min(longest_pass_, (hop_ + std::clamp<Samples>(schedule.rest, 0, window_)) / hop_ * hop_);
  reset();
}

const std::vector<Share>& SlidingWindow::shares() const { return engine_->runtime().shares(); }

void SlidingWindow::reset() {
  const FrontEnds& front_ends = engine_->model().front_ends;
  waiting_ = {.frames = std::vector<std::vector<float>>(front_ends.size())};
  job_ = {.front_ends = &front_ends, .features = waiting_, .window = window_};
  job_.memories.resize(shares().size());
  job_.scores.resize(shares().size());
  job_.embeddings.resize(shares().size());
  if (longest_rest_ > hop_) lull_.emplace(*front_ends.front());
  next_hop_ = first_hop();
  rows_ = 0;
}

void SlidingWindow::append(const Features& features) {
  const FrontEnds& front_ends = *job_.front_ends;
  bool fits = features.begin == waiting_.end && features.end >= features.begin &&
              features.frames.size() == front_ends.size();
  for (std::size_t i = 0; fits && i < front_ends.size(); ++i) {
    fits = std::ssize(features.frames[i]) ==
           front_ends[i]->frames_in(features.begin, features.end) * front_ends[i]->bands;
  }
  if (!fits) fail("The features are not this stream's next frames of the model's front ends.");
  for (std::size_t i = 0; i < front_ends.size(); ++i) waiting_.frames[i].append_range(features.frames[i]);
  waiting_.end = features.end;
}

void SlidingWindow::run_due_hops(bool together, const Receiver& receive) {
  while (next_hop_ <= waiting_.end) {
    const Samples end = std::exchange(next_hop_, next_hop_ + hop_);
    const Samples next_pass = next_hop_ - job_.features.end;
    const bool rests =
        lull_ && lull_->lasts_through(waiting(0, end - hop_, end), end) && next_pass <= longest_rest_;
    if (rests || (together && next_hop_ <= waiting_.end && next_pass <= longest_pass_)) continue;
    run_until(end);
    for (std::size_t m = 0; lull_ && m < shares().size(); ++m) {
      if (shares()[m].combining <= Combining::max) lull_->heed(job_.scores[m].values, end);
    }
    const std::int64_t frames = end / layout_.frame;
    receive(job_.scores, {.first = std::exchange(rows_, frames), .end = frames, .frames = frames});
  }
  const Samples begin = std::exchange(waiting_.begin, job_.features.end);
  for (std::size_t i = 0; const FrontEnd* front_end : *job_.front_ends) {
    std::vector<float>& frames = waiting_.frames[i++];
    frames.erase(frames.begin(),
                 frames.begin() + front_end->frames_in(begin, waiting_.begin) * front_end->bands);
  }
}

void SlidingWindow::drain(const Receiver& receive) {
  if (waiting_.end > waiting_.begin) run_until(waiting_.end);
  // A short bark may be less than one frame of a coarse model, and must still be scored.
  const std::int64_t frames = std::max<std::int64_t>(1, waiting_.end / layout_.frame);
  if (waiting_.end > 0)
    receive(job_.scores,
            {.first = rows_, .end = frames + std::ranges::max(layout_.delays), .frames = frames});
  reset();
}

std::span<const float> SlidingWindow::waiting(std::size_t front_end, Samples begin, Samples end) const {
  const FrontEnd& kind = *(*job_.front_ends)[front_end];
  return std::span(waiting_.frames[front_end])
      .subspan(kind.frames_in(waiting_.begin, begin) * kind.bands, kind.frames_in(begin, end) * kind.bands);
}

void SlidingWindow::run_until(Samples end) {
  Features& features = job_.features;
  features.begin = std::exchange(features.end, end);
  for (std::size_t i = 0; i < features.frames.size(); ++i)
    features.frames[i].assign_range(waiting(i, features.begin, end));
  job_.wanted_from = first_frame_for(layout_, rows_) * layout_.frame;
  engine_->runtime().batcher().run(job_, lends_thread_);
}

}  // namespace sed
