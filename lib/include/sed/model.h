#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sed/features.h"

namespace sed {

/// What a model detects, and the settings that it was tuned for. The lists have one entry for each class.
struct Classes {
  std::vector<std::string> labels;
  /// How much later audio a live score waits for.
  std::vector<Samples> lookaheads;
  /// The length of the median filter.
  std::vector<Samples> medians;
  std::vector<float> thresholds;
  /// Dips in the score up to this long are filled, once the window holds their end. It adds no delay.
  std::vector<Samples> bridges = {};
  /// A shorter gap does not end an event.
  std::vector<Samples> holds = {};
  /// A shorter sound gives no event.
  std::vector<Samples> min_durations = {};
  /// Whether it is a sound to wake someone for, or one that the user has taught.
  std::vector<bool> alerts = {};
  /// An onset is dated back to where the score began to rise, by this much at most.
  std::vector<Samples> leads = {};
};

struct ModelInfo {
  std::filesystem::path folder;
  Classes classes;
  /// How often live streams are scored.
  Samples hop = 0;
  /// The length of a frame of scores: that of the finest member.
  Samples frame = 0;
  FrontEnds front_ends;
  /// Whether a member gives one score for its whole window.
  bool clip_level = false;
};

/// The folder of a model, given as a folder or by name. A name is looked for in the folders of
/// SED_MODEL_PATH, then among the models installed with the library.
std::filesystem::path find_model(const std::string& name_or_folder);

}  // namespace sed
