#pragma once

#include <functional>

#include "model/matrix.h"
#include "sed/samples.h"

namespace sed::training {

/// How everyday sounds look to a model's trunks: what a taught sound has to be told from.
struct Negatives {
  static constexpr const char* kFileName = "negatives.safetensors";

  /// The members whose embeddings they come from, and a digest of those members' weights.
  std::vector<std::string> trunks;
  std::string digest;
  /// The length of a window.
  Samples span = 0;
  /// For a Summariser.
  Matrix whitening;

  /// Summaries of sounds of all kinds, as recorded and spoilt, and for each label the rows that hold it.
  Matrix sounds;
  std::map<std::string, std::vector<std::int64_t>> classes;

  // Backgrounds, music and talk, to which nothing is fitted.
  /// Summaries in order of time, which stand for so many hours.
  Matrix ordinary;
  double ordinary_hours = 0;
  /// The tones of the most tonal parts, end to end, likewise.
  Matrix tones;
  double tones_hours = 0;

  static Negatives read(const std::filesystem::path& file);
  /// Summaries and tones are rounded to four bits.
  void write(const std::filesystem::path& file) const;
};

struct NegativesRequest {
  std::filesystem::path model, data;
  /// Empty: all that have an embedding.
  std::vector<std::string> members;
  /// The size of the file, at most.
  std::int64_t bytes = 0;
  /// Is told the share that is done.
  std::function<void(double)> progress;
};

/// From the `train` split of a folder of clips.
Negatives make_negatives(const NegativesRequest& request);

}  // namespace sed::training
