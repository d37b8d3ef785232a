#pragma once

#include "common/table.h"
#include "training/data/activity.h"
#include "training/mixing/synthesis.h"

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
    /// How often several sound at once.
    double crowd = 0;
    /// Below this RMS level in dBFS it is no event.
    double faintest = -200;
    double speed = 1;
    /// Its speed and pitch change by a factor of up to e^bend, either way.
    std::optional<double> bend = {};
  };
  /// A sound that is made afresh each time. It is cut and timed like the first of its classes.
  struct Synthesised {
    Synthesiser make = nullptr;
    std::vector<std::size_t> classes, unsure;
    double share = 1;
  };

  std::vector<Class> classes;
  std::vector<Synthesised> synthesised;
  int most_targets = 4;
  int most_others = 3;
  Range<double> snr{0, 26};
  /// Scales the random changes of speed and colour. 0 also leaves out rooms and poor microphones.
  double variety = 1;
  /// How often another sound is any clip, played backwards or far off its speed. Only a teacher can label it.
  double warped = 0;
  /// Folders of the data that are held out whole.
  std::vector<std::string> held_out;

  static MixSettings read(const Table& table, const std::vector<std::string>& labels);
};

}  // namespace sed::training
