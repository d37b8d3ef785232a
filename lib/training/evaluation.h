#pragma once

// Runs models as users do, for scoring, tuning and describing them.

#include "engine/combine.h"
#include "metrics/annotations.h"
#include "model/manifest.h"
#include "sed/ensemble.h"

namespace sed::training {

/// The unfiltered scores of each of the truth's clips, which lie in `folder`.
std::vector<metrics::Track> score_clips(const std::shared_ptr<Engine>& engine, const Schedule& schedule,
                                        const metrics::Truth& truth, const std::filesystem::path& folder);

/// What each member said at each hop of the truth's clips, to be combined again under other weights.
class RecordedClips {
 public:
  RecordedClips(const std::shared_ptr<Engine>& engine, const Schedule& schedule, const metrics::Truth& truth,
                const std::filesystem::path& folder);

  /// What score_clips() would give for the same model with this manifest's weights.
  std::vector<metrics::Track> tracks(const Manifest& manifest) const;

 private:
  ScoreLayout layout_;
  std::vector<Share> shares_;
  std::vector<std::vector<std::pair<std::vector<MemberFrames>, HopRows>>> clips_;
};

/// An engine that runs one member of a model, on the whole ensemble's frames.
std::shared_ptr<Engine> open_member(const std::filesystem::path& model, const std::string& member,
                                    const std::string& device);

/// Counted on a live stream whose window is full, heads and provisional frames included.
double multiply_adds_per_second(const std::shared_ptr<Engine>& engine);

/// For each class, the longest that its score waits for later audio: a hop, the look-ahead, half the median
/// and half a spectrogram's window.
std::vector<Samples> built_in_delays(const std::shared_ptr<Engine>& engine);

/// Those of a network, its backbone's included. It needs no weights.
std::int64_t count_parameters(const Manifest& manifest, const MemberSpec& member);

}  // namespace sed::training
