#pragma once

#include "training/teaching/algebra.h"
#include "training/teaching/negatives.h"
#include "training/teaching/trunks.h"

namespace sed::training {

/// How long after a frame the windows that vouch for it may end, and how long a live score waits for them.
inline constexpr double kReachSeconds = 0.88;
inline constexpr double kLookaheadSeconds = 0.48;

/// An excerpt as a head gets it.
struct Heard {
  /// For each frame.
  Matrix summaries, instants;
  metrics::Spans spans;
  /// In seconds.
  double frame = 0, span = 0;

  /// The summaries of the windows that hold much of the sound, and end in time to vouch for it.
  Matrix telling() const;
};

/// The frames at which the windows of Heard::telling() end; at least one.
std::vector<std::int64_t> telling_frames(const metrics::Spans& spans, std::int64_t frames, double frame,
                                         double span);

/// Makes `head` score one more class by these rows of weights, on the summaries that the negatives are made
/// of.
void add_to_head(MemberSpec& head, Matrices& weights, const std::string& label, Matrix rows,
                 const Negatives& negatives);

/// A model's trunks and negatives.
class Listener {
 public:
  /// `name` is the model's, for errors. One without negatives for its present weights is an Error.
  Listener(const std::filesystem::path& model, const std::filesystem::path& negatives,
           const std::string& name);

  const Negatives& negatives() const { return negatives_; }
  Heard hear(const Excerpt& excerpt) const;

 private:
  Negatives negatives_;
  Trunks trunks_;
  Summariser summarise_;
};

}  // namespace sed::training
