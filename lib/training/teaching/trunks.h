#pragma once

#include "engine/embeddings.h"
#include "model/manifest.h"
#include "training/teaching/excerpt.h"

namespace sed::nets {
class Network;
}  // namespace sed::nets

namespace sed::training {

/// The trunks of some of a model's members, run on whole clips.
class Trunks {
 public:
  /// Without `names`, all that have an embedding.
  Trunks(const std::filesystem::path& model, std::vector<std::string> names);

  /// The one with the shortest frames comes first.
  const std::vector<std::string>& names() const { return names_; }
  Samples frame() const { return grids_.front().frame; }
  /// For each trunk, the width of its embedding.
  std::vector<std::int64_t> widths() const;
  /// Of their weights.
  const std::string& digest() const { return digest_; }

  Embeddings embed(std::span<const float> audio) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::shared_ptr<const nets::Network>> networks_;
  std::vector<Member::Grid> grids_;
  std::string digest_;
};

/// The tones of a whole clip.
Matrix tones_of(std::span<const float> audio);

}  // namespace sed::training
