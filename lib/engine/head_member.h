#pragma once

#include "engine/member.h"
#include "model/manifest.h"

namespace sed {

/// A linear classifier on other members' trunks, which it has computed for nothing. A frame's input is the
/// square root of their embeddings' mean, over a span around that frame.
class HeadMember final : public Member {
 public:
  struct Trunk {
    std::size_t index;  // its member's place in a hop
    Grid embedding;
  };

  /// `weights` holds `weight` of [label][the trunks' channels in turn] and `bias` of [label], as floats.
  HeadMember(const MemberSpec& spec, int labels, std::vector<Trunk> trunks,
             const std::filesystem::path& weights);

  Shape shape() const override { return {.scores = {frame_, static_cast<int>(bias_.size())}}; }
  Work start(Hops hops, std::size_t index) const override;

 private:
  void score(Hop& hop, std::size_t index) const;

  std::vector<Trunk> trunks_;
  Samples frame_;
  std::int64_t before_, after_;  // the span, in frames
  std::vector<float> weight_, bias_;
};

}  // namespace sed
