#include "engine/loaded_model.h"

#include <c10/core/InferenceMode.h>

#include <numeric>

#include "common/fail.h"
#include "common/thread_limit.h"
#include "model/locate.h"

namespace sed {
namespace {

constexpr Samples kClipLevelFrame = 1600;  // for a model without a finer member

nets::Weights load_weights(const std::filesystem::path& path, nets::Placement placement) {
  return {nets::load_tensors(path), std::format("\"{}\"", path.native()), placement};
}

}  // namespace

std::unique_ptr<nets::Weights> load_backbone(const Manifest& manifest, const MemberSpec& member,
                                             nets::Placement placement) {
  if (member.backbone.empty()) return nullptr;
  return std::make_unique<nets::Weights>(load_weights(locate(manifest.backbone(member.backbone)), placement));
}

LoadedModel::LoadedModel(const std::filesystem::path& folder, nets::Placement placement,
                         const std::string& solo) try {
  const ThreadLimit one_thread(1);
  const c10::InferenceMode inference;
  const Manifest manifest = Manifest::load(folder);
  info = {.folder = folder, .classes = manifest.classes, .hop = manifest.hop};
  for (const MemberSpec& member : manifest.members) {
    if (member.weight == 0 && solo.empty()) continue;
    nets::Weights weights = load_weights(file_inside(folder, member.weights_file()), placement);
    const auto backbone = load_backbone(manifest, member, placement);
    const auto& network =
        networks.emplace_back(member, std::ssize(info.classes.labels), weights, backbone.get());
    info.clip_level |= network.clip_level();
    if (!network.clip_level() && (info.frame == 0 || network.frame() < info.frame))
      info.frame = network.frame();
    for (const nets::Network::Path& path : network.paths()) {
      if (std::ranges::count(info.front_ends, path.front_end) == 0) info.front_ends.push_back(path.front_end);
    }
    if (solo.empty() || solo == member.name) {
      shares.push_back(solo.empty() ? static_cast<float>(member.weight) : 1);
    } else {
      networks.pop_back();
    }
  }
  if (networks.empty()) fail("The model has no member \"{}\".", solo);
  if (info.frame == 0) info.frame = kClipLevelFrame;
  const float total = std::reduce(shares.begin(), shares.end());
  for (float& share : shares) share /= total;
} catch (const MissingBackbone& error) {
  fail("{}; get it with: sedlab pull \"{}\"", error.what(), folder.native());
} catch (const c10::Error& error) {
  fail("Cannot load the model \"{}\": {}", folder.native(), error.what_without_backtrace());
}

}  // namespace sed
