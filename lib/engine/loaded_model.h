#pragma once

#include <deque>

#include "model/manifest.h"
#include "nets/network.h"

namespace sed {

/// A model's frozen networks.
struct LoadedModel {
  ModelInfo info;
  std::deque<nets::Network> networks;
  /// Each network's share of the mean; they add up to 1.
  std::vector<float> shares;

  /// Members of weight 0 are left out. With `solo`, only that member runs, on the whole ensemble's frames.
  LoadedModel(const std::filesystem::path& folder, nets::Placement placement, const std::string& solo);
};

/// The frozen weights of a member's backbone, if it names one.
std::unique_ptr<nets::Weights> load_backbone(const Manifest& manifest, const MemberSpec& member,
                                             nets::Placement placement);

}  // namespace sed
