#pragma once

#include "engine/combine.h"
#include "engine/device.h"
#include "engine/graphs.h"
#include "engine/member.h"
#include "nets/network.h"

namespace sed {

/// A model's members, on a device.
class LoadedModel {
 public:
  /// Members without any weight are left out, unless a head needs their trunk. With `solo`, only that member
  /// counts, on the whole ensemble's frames.
  LoadedModel(const std::filesystem::path& folder, const Device& device, const std::string& solo);

  /// Runs every member on the hops and fills in their scores. Returns the multiply-adds.
  std::int64_t run(Hops hops) const;

  ModelInfo info;
  Graphs graphs;
  /// For each member of the manifest.
  std::vector<Share> shares;

 private:
  std::unique_ptr<Member> load_member(const Manifest& manifest, const MemberSpec& spec, bool shared);

  nets::Placement placement_;
  std::vector<std::unique_ptr<const Member>> members_;  // null for one that is left out
};

/// The frozen weights of a member's backbone, if it names one.
std::unique_ptr<nets::Weights> load_backbone(const Manifest& manifest, const MemberSpec& member,
                                             nets::Placement placement);
/// A member of the model in `folder`, frozen.
std::unique_ptr<nets::Network> load_network(const std::filesystem::path& folder, const Manifest& manifest,
                                            const MemberSpec& member, nets::Placement placement);

}  // namespace sed
