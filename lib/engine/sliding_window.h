#pragma once

#include <functional>
#include <numeric>

#include "engine/combine.h"
#include "engine/lull.h"
#include "sed/ensemble.h"

namespace sed {

/// Cuts one stream's features into hops, and has the engine run the members on each.
class SlidingWindow {
 public:
  /// Gets each member's scores of a hop, and the rows that are due.
  using Receiver = std::function<void(const std::vector<MemberFrames>&, HopRows)>;

  SlidingWindow(std::shared_ptr<Engine> engine, const Schedule& schedule);

  void append(const Features& features);
  /// With `together`, in as few passes as the window allows.
  void run_due_hops(bool together, const Receiver& receive);
  /// Ends the stream and resets.
  void drain(const Receiver& receive);
  void reset();
  void record_hops() { job_.recorded = true; }

  const ScoreLayout& layout() const { return layout_; }
  const std::vector<Share>& shares() const;
  Samples hop() const { return hop_; }
  /// With long hops the first waits for a full window, so that a recording of one window is one plain pass.
  Samples first_hop() const { return 2 * hop_ > window_ ? window_ : hop_; }
  Samples longest_wait() const { return std::max(first_hop(), longest_rest_); }
  Samples block() const { return std::gcd(hop_, first_hop()); }

 private:
  std::span<const float> waiting(std::size_t front_end, Samples begin, Samples end) const;
  void run_until(Samples end);

  std::shared_ptr<Engine> engine_;
  Samples window_;
  bool lends_thread_;
  Samples hop_ = 0;
  Samples longest_pass_ = 0, longest_rest_ = 0;  // whole hops
  ScoreLayout layout_;

  Features waiting_;
  Hop job_;  // the latest, with its scores
  std::optional<Lull> lull_;
  Samples next_hop_ = 0;
  std::int64_t rows_ = 0;
};

}  // namespace sed
