#include "stream/scorer.h"

#include <numeric>

namespace sed::gst {

Scorer::Scorer(const std::shared_ptr<Engine>& engine, const Schedule& schedule, MelFormat input,
               ScoreFormat output)
    : front_ends_(engine->model().front_ends),
      ensemble_(engine, schedule),
      input_(std::move(input)),
      output_(std::move(output)) {}

void Scorer::add(GstBuffer* buffer) {
  Features all = input_.unpack(buffer);
  next_offset_ = all.end;
  time_ = buffer->pts;
  position_ = all.begin;
  if (!origin_) {
    // Where the grids of all frames meet.
    Samples step = kLevelStep;
    for (const FrontEnd* front_end : front_ends_) step = std::lcm<Samples>(step, front_end->hop);
    origin_ = units_covering(all.begin, step) * step;
  }
  if (all.end <= *origin_) return;

  const Samples begin = std::max(all.begin, *origin_);
  Features& own = added_.emplace_back(begin - *origin_, all.end - *origin_);
  for (const FrontEnd* front_end : front_ends_) {
    const auto index = std::ranges::find(input_.front_ends, front_end) - input_.front_ends.begin();
    std::vector<float>& frames = own.frames.emplace_back(std::move(all.frames[index]));
    frames.erase(frames.begin(), frames.begin() + front_end->frames_in(all.begin, begin) * front_end->bands);
  }
  const std::int64_t early = units_covering(begin, kLevelStep) - units_covering(all.begin, kLevelStep);
  levels_.append_range(std::span(all.levels).subspan(std::min(early, std::ssize(all.levels))));
}

Owned<GstBuffer> Scorer::score(bool together) {
  Scores rows = together ? ensemble_.catch_up(std::exchange(added_, {})) : Scores();
  for (const Features& features : std::exchange(added_, {})) rows.append_range(ensemble_.push(features));
  return pack(rows);
}

Owned<GstBuffer> Scorer::drain() {
  Scores rows = ensemble_.catch_up(std::exchange(added_, {}));
  rows.append_range(ensemble_.drain());
  return pack(rows);
}

Owned<GstBuffer> Scorer::pack(const Scores& rows) {
  if (rows.empty()) return nullptr;
  const Samples position = *origin_ + static_cast<Samples>(rows_) * output_.layout.frame;
  Owned<GstBuffer> buffer =
      output_.pack(rows, rows_, shifted(time_, position - position_), std::exchange(levels_, {}));
  rows_ = buffer->offset_end;
  return buffer;
}

}  // namespace sed::gst
