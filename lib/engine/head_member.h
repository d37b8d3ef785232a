#pragma once

#include "engine/embeddings.h"
#include "model/manifest.h"

namespace sed {

/// Scores classes on other members' trunks, which it has computed for nothing. What a sound is, it tells from
/// the summaries of windows. When it sounds, it tells by a gate on single frames. Its option `span` is the
/// length of a window, and `reach` how long after a frame the windows that vouch for it may end.
class HeadMember final : public Member {
 public:
  /// `trunks` are their members' places in a hop, and `grids` those of their embeddings. Each row of a matrix
  /// in the file `weights` ends with a bias. It holds the `whitening`, and for each label a `weight`, whose
  /// highest row counts, and perhaps a `gate` of one row.
  HeadMember(const MemberSpec& spec, const std::vector<std::string>& labels, std::vector<std::size_t> trunks,
             std::vector<Grid> grids, const std::filesystem::path& weights);

  Shape shape() const override { return {.scores = {grids_.front().frame, static_cast<int>(ends_.size())}}; }
  Work start(Hops hops, std::size_t index) const override;

 private:
  struct Memory;

  void listen(const Hop& hop, Memory& memory) const;
  void score(Hop& hop, std::size_t index) const;

  std::vector<std::size_t> trunks_;
  std::vector<Grid> grids_;
  std::int64_t span_, reach_;  // in frames
  Summariser summarise_{{}};
  Linear weights_, gates_;
  std::vector<std::int64_t> ends_;  // of each label's rows of weights
  std::int64_t multiply_adds_ = 0;  // for each frame
};

}  // namespace sed
