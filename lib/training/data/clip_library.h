#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "training/data/audio_file.h"

namespace sed::training {

/// Recordings of one sound each, from which scenes are mixed.
class ClipLibrary {
 public:
  /// `held_out` is for tuning, and training never sees it: the folders that a recipe names, and a tenth of
  /// the other training groups. A class with under five groups gives none to it.
  enum class Split { train, held_out, valid };

  struct Clip {
    std::filesystem::path path;
    std::vector<std::size_t> classes;
    std::vector<std::size_t> unsure;
  };
  /// The clips of one recording, speaker or animal.
  using Group = std::vector<Clip>;
  using Groups = std::vector<Group>;

  /// Clips of classes that are not in `labels` count as other sounds.
  ClipLibrary(const std::filesystem::path& folder, const std::vector<std::string>& labels, Split split,
              const std::vector<std::string>& held_out_folders = {});

  /// For each class. A clip of several counts for the one that has fewest.
  std::vector<Groups> targets;
  /// `scenes` are real mixtures, whose labels have no times.
  Groups others, backgrounds, music, scenes, rooms;

  /// Decoded clips are kept, up to a bound.
  std::shared_ptr<const Audio> audio(const Clip& clip) const;

 private:
  mutable std::mutex mutex_;  // guards the cache
  mutable std::map<std::string, std::shared_ptr<const Audio>> cache_;
  mutable std::size_t cached_samples_ = 0;
};

}  // namespace sed::training
