#include "training/teaching/trunks.h"

#include <ATen/ops/from_blob.h>
#include <c10/core/InferenceMode.h>

#include <ranges>

#include "common/fail.h"
#include "common/files.h"
#include "engine/loaded_model.h"
#include "engine/network_member.h"
#include "engine/patterns.h"

namespace sed::training {
namespace {

std::vector<float> spectrogram_of(std::span<const float> audio, const FrontEnd& front_end) {
  MelSpectrogram spectrogram({{&front_end}});
  std::vector<float> frames = std::move(spectrogram.push(audio).frames.front());
  frames.append_range(spectrogram.drain().frames.front());
  return frames;
}

}  // namespace

Trunks::Trunks(const std::filesystem::path& model, std::vector<std::string> names) {
  const c10::InferenceMode inference;
  const Manifest manifest = Manifest::load(model);
  for (const std::string& name : names) manifest.index_of_member(name);
  for (const MemberSpec& member : manifest.members) {
    const bool named = std::ranges::contains(names, member.name);
    if (!named && !names.empty()) continue;
    const std::shared_ptr<const nets::Network> network =
        member.is_network() ? load_network(model, manifest, member, {}) : nullptr;
    const Member::Grid grid = network ? embedding_of(*network) : Member::Grid();
    if (named && grid.width == 0) fail("The member {} has no embedding to teach on.", member.name);
    if (grid.width == 0) continue;
    const auto place =
        std::ranges::upper_bound(grids_, grid.frame, {}, &Member::Grid::frame) - grids_.begin();
    names_.insert(names_.begin() + place, member.name);
    networks_.insert(networks_.begin() + place, network);
    grids_.insert(grids_.begin() + place, grid);
    // A backbone's embedding does not depend on the layers that were trained on top of it.
    digest_ = sha256(digest_ + (member.backbone.empty()
                                    ? sha256(MappedFile(model / member.weights_file()).bytes())
                                    : member.architecture + manifest.backbone(member.backbone).sha256));
  }
  if (names_.empty()) fail("No member of this model has an embedding to teach on.");
  if (std::ranges::any_of(grids_, [&](Member::Grid grid) { return grid.frame % frame() != 0; }))
    fail("The members' embeddings have frames that do not line up. Choose among them with --member.");
}

std::vector<std::int64_t> Trunks::widths() const {
  return {std::from_range, grids_ | std::views::transform(&Member::Grid::width)};
}

Embeddings Trunks::embed(std::span<const float> audio) const {
  const c10::InferenceMode inference;
  Audio padded(audio.begin(), audio.end());
  padded.resize(std::max(std::ssize(audio), 2 * grids_.back().frame));
  Embeddings embeddings(grids_);
  for (const auto& [index, network] : std::views::enumerate(networks_)) {
    const nets::Network::Path& path = network->paths().front();
    std::vector<float> frames = spectrogram_of(padded, *path.front_end);
    const std::int64_t count = std::ssize(frames) / path.front_end->bands;
    nets::Pass pass;
    path.trunk.forward(
        {at::from_blob(frames.data(), {1, count, path.front_end->bands, 1}, at::kFloat), count}, pass);
    const at::Tensor embedding = pass.out.embedding.contiguous();
    const auto* values = embedding.const_data_ptr<float>();
    embeddings.update(index, {.values = {values, values + embedding.numel()}});
  }
  return embeddings;
}

Matrix tones_of(std::span<const float> audio) {
  return Tones().push(spectrogram_of(audio, Tones::front_end()));
}

}  // namespace sed::training
