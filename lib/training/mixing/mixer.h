#pragma once

#include "common/table.h"
#include "training/data/activity.h"
#include "training/data/clip_library.h"
#include "training/data/example.h"
#include "training/random.h"

namespace sed::training {

/// A recipe's [mix] table.
struct MixSettings {
  struct Class {
    ActivityRule rule;
    /// A machine or a flow, which may be cut anywhere and may last for ever.
    bool steady = false;
    /// How often it is drawn, against the others.
    double share = 1;
    /// A long clip is cut to a length between this and 10 s.
    double shortest = 3;
    /// It may fall silent for up to so many seconds, and still be one event.
    double pause = 0;
    /// Below this RMS level in dBFS it is no event.
    double faintest = -200;
    double speed = 1;
    /// Its speed and pitch change by a factor of up to e^bend, either way.
    std::optional<double> bend = {};
  };
  std::vector<Class> classes;
  int most_targets = 4;
  int most_others = 3;
  Range<double> snr{0, 26};
  /// Scales the random changes of speed and colour. 0 also leaves out rooms and poor microphones.
  double variety = 1;

  static MixSettings read(const Table& table, const std::vector<std::string>& labels);
};

/// Mixes soundscapes with timed labels from isolated clips.
class Mixer final : public Source {
 public:
  Mixer(std::shared_ptr<const ClipLibrary> library, MixSettings settings);

  Example example(std::uint64_t seed, std::int64_t index, Samples length) const override;
  std::int64_t size(Samples /*length*/) const override { return 0; }

 private:
  std::shared_ptr<const ClipLibrary> library_;
  MixSettings settings_;
};

}  // namespace sed::training
