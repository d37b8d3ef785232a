#pragma once

#include <variant>

#include "metrics/annotations.h"
#include "sedlab/commands.h"

namespace sed::tools {

/// A model's filtered scores for each clip, and its thresholds, in the order of the truth's labels.
struct ModelScores {
  std::vector<metrics::Track> tracks;
  std::vector<float> thresholds;
};

ModelScores score_model(const metrics::Truth& truth, const LabelledSet& set, const std::string& member);

/// All that works on models lies in libsedlab, since loading LibTorch takes longer than scoring a thousand
/// clips.
struct Module {
  using Command = std::variant<TeachCommand, NegativesCommand, MixCommand, TrainCommand, TuneCommand,
                               PullCommand, InfoCommand>;
  void (*run)(const Command& command);
  decltype(&score_model) score;
};

extern "C" const Module* sedlab_module();
/// Loads libsedlab, and calls that.
const Module& open_module();

}  // namespace sed::tools
