#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "training/data/audio_file.h"

namespace sed::training {

/// Recordings of one sound each, from which scenes are mixed.
class ClipLibrary {
 public:
  /// `held_out` is a tenth of the training groups, which training never sees, for tuning. A class with under
  /// five groups gives none to it.
  enum class Split { train, held_out, valid };

  struct Clip {
    std::filesystem::path path;
    std::vector<std::size_t> classes;
    std::vector<std::size_t> unsure;
  };
  /// The clips of one recording, speaker or animal.
  using Group = std::vector<Clip>;
  using Groups = std::vector<Group>;

  /// The labels in a folder that has a clips.tsv, or a folder for each class.
  static std::vector<std::string> labels_in(const std::filesystem::path& folder);

  /// Clips of classes that are not in `labels` count as other sounds.
  ClipLibrary(const std::filesystem::path& folder, const std::vector<std::string>& labels, Split split);

  std::vector<Groups> targets;  // for each class
  Groups others, backgrounds, music, rooms;

  /// Decoded clips are kept, up to a bound.
  std::shared_ptr<const Audio> audio(const Clip& clip) const;

 private:
  mutable std::mutex mutex_;  // guards the cache
  mutable std::map<const Clip*, std::shared_ptr<const Audio>> cache_;
  mutable std::size_t cached_samples_ = 0;
};

}  // namespace sed::training
