#include "engine/loaded_model.h"

#include <c10/core/InferenceMode.h>

#include <ranges>
#include <set>

#include "common/fail.h"
#include "common/thread_limit.h"
#include "engine/head_member.h"
#include "engine/network_member.h"
#include "engine/pattern_member.h"
#include "model/locate.h"

namespace sed {
namespace {

constexpr Samples kClipLevelFrame = 1600;  // for a model without a finer member

nets::Weights load_weights(const std::filesystem::path& path, nets::Placement placement) {
  return {nets::load_tensors(path), std::format("\"{}\"", path.native()), placement};
}

bool counts(const Share& share) { return std::ranges::max(share.weights) > 0; }

}  // namespace

std::unique_ptr<nets::Weights> load_backbone(const Manifest& manifest, const MemberSpec& member,
                                             nets::Placement placement) {
  if (member.backbone.empty()) return nullptr;
  return std::make_unique<nets::Weights>(load_weights(locate(manifest.backbone(member.backbone)), placement));
}

std::unique_ptr<nets::Network> load_network(const std::filesystem::path& folder, const Manifest& manifest,
                                            const MemberSpec& member, nets::Placement placement) {
  nets::Weights weights = load_weights(file_inside(folder, member.weights_file()), placement);
  return std::make_unique<nets::Network>(member, std::ssize(manifest.labels_of(member)), weights,
                                         load_backbone(manifest, member, placement).get());
}

/// The one place that knows the kinds of member.
std::unique_ptr<Member> LoadedModel::load_member(const Manifest& manifest, const MemberSpec& spec,
                                                 bool shared) {
  const std::vector<std::string>& labels = manifest.labels_of(spec);
  if (spec.is_network()) {
    return std::make_unique<NetworkMember>(load_network(info.folder, manifest, spec, placement_),
                                           std::ssize(labels), shared, placement_.device, graphs);
  }
  const std::filesystem::path weights = file_inside(info.folder, spec.weights_file());
  if (!spec.is_head()) {
    spec.options.reject_unread();
    return std::make_unique<PatternMember>(labels, weights);
  }
  std::vector<std::size_t> trunks;
  std::vector<Member::Grid> grids;
  for (const std::string& name : spec.trunks) {
    trunks.push_back(manifest.index_of_member(name));
    grids.push_back(members_[trunks.back()]->shape().embedding);
  }
  return std::make_unique<HeadMember>(spec, labels, trunks, grids, weights);
}

LoadedModel::LoadedModel(const std::filesystem::path& folder, const Device& device,
                         const std::string& solo) try
    : graphs(device.recorder), placement_(device.placement) {
  const ThreadLimit one_thread(1);
  const c10::InferenceMode inference;
  const Manifest manifest = Manifest::load(folder);
  info = {.folder = folder, .classes = manifest.classes, .hop = manifest.hop};
  if (!solo.empty() && !std::ranges::contains(manifest.members, solo, &MemberSpec::name))
    fail("The model has no member \"{}\".", solo);

  std::set<std::string> trunks;
  for (const MemberSpec& spec : manifest.members) {
    Share& share = shares.emplace_back(share_of(manifest, spec));
    if (!solo.empty()) std::ranges::fill(share.weights, spec.name == solo ? 1 : 0);
    if (counts(share) || !solo.empty()) trunks.insert_range(spec.trunks);
  }
  for (const auto& [spec, share] : std::views::zip(manifest.members, shares)) {
    const bool shared = trunks.contains(spec.name);
    if (!counts(share) && !shared && solo.empty()) {
      members_.emplace_back();
      continue;
    }
    const Member::Shape shape = members_.emplace_back(load_member(manifest, spec, shared))->shape();
    share.frame = shape.scores.frame;
    info.clip_level |= shape.clip_level;
    const bool sets_frame = !shape.clip_level && share.combining == Combining::mean;
    if (sets_frame && (info.frame == 0 || share.frame < info.frame)) info.frame = share.frame;
    for (const FrontEnd* front_end : shape.front_ends) {
      if (!std::ranges::contains(info.front_ends, front_end)) info.front_ends.push_back(front_end);
    }
    if (!counts(share) && !shared) members_.back().reset();
  }
  if (info.frame == 0) info.frame = kClipLevelFrame;
} catch (const MissingBackbone& error) {
  fail("{}; get it with: sedlab pull \"{}\"", error.what(), folder.native());
} catch (const c10::Error& error) {
  fail("Cannot load the model \"{}\": {}", folder.native(), error.what_without_backtrace());
}

std::int64_t LoadedModel::run(Hops hops) const try {
  const c10::InferenceMode inference;
  // All are started before any is waited for, so that a GPU is kept busy.
  std::vector<Member::Work> started;
  for (std::size_t index = 0; index < members_.size(); ++index) {
    if (members_[index]) started.push_back(members_[index]->start(hops, index));
  }
  std::int64_t multiply_adds = 0;
  for (const Member::Work& work : started) {
    work.finish();
    multiply_adds += work.multiply_adds;
  }
  return multiply_adds;
} catch (const c10::Error& error) {
  fail("The model failed on {}: {}", placement_.device.str(), error.what_without_backtrace());
}

}  // namespace sed
