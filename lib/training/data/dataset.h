#pragma once

#include "training/data/example.h"
#include "training/mixing/mixer.h"

namespace sed::training {

/// What a folder offers for training. Any source may be null.
struct Dataset {
  std::shared_ptr<const Source> strong, weak, unlabelled;
  /// For selection and early stopping.
  std::shared_ptr<const Source> held_out_strong, held_out_weak;

  /// The folder holds DESED, one table of timed labels, Audacity label files, a clips.tsv, or a folder per
  /// class.
  static Dataset open(const std::filesystem::path& folder, const std::vector<std::string>& labels,
                      const MixSettings& mix);
};

}  // namespace sed::training
