#include "sed/ensemble.h"

#include "engine/runtime.h"
#include "engine/sliding_window.h"

namespace sed {
namespace {

SlidingWindow::Receiver into(Scores& rows, const SlidingWindow& window) {
  return [&](const std::vector<MemberFrames>& members, HopRows range) {
    append_rows(window.layout(), window.shares(), members, range, rows);
  };
}

}  // namespace

Schedule Schedule::for_files(const ModelInfo& model) {
  // A clip-level member scores chunks that lie end to end, as in the paper.
  if (model.clip_level) return {.hop = to_samples(10), .lookahead = 0};
  return {.hop = to_samples(8), .lookahead = to_samples(1)};
}

Ensemble::Ensemble(const std::shared_ptr<Engine>& engine, const Schedule& schedule)
    : window_(std::make_unique<SlidingWindow>(engine, schedule)) {
  if (hop() == engine->model().hop && schedule.window == Schedule().window)
    Engine::Runtime::prepare_live_hops(engine);
}

Ensemble::Ensemble(Ensemble&&) noexcept = default;
Ensemble& Ensemble::operator=(Ensemble&&) noexcept = default;
Ensemble::~Ensemble() = default;

Scores Ensemble::push(const Features& features) {
  Scores rows;
  window_->append(features);
  window_->run_due_hops(false, into(rows, *window_));
  return rows;
}

Scores Ensemble::catch_up(std::span<const Features> backlog) {
  Scores rows;
  for (const Features& features : backlog) window_->append(features);
  window_->run_due_hops(true, into(rows, *window_));
  return rows;
}

Scores Ensemble::drain() {
  Scores rows;
  window_->drain(into(rows, *window_));
  return rows;
}

void Ensemble::reset() { window_->reset(); }
const ScoreLayout& Ensemble::layout() const { return window_->layout(); }
Samples Ensemble::hop() const { return window_->hop(); }
Samples Ensemble::block() const { return window_->block(); }
Samples Ensemble::longest_wait() const { return window_->longest_wait(); }

}  // namespace sed
