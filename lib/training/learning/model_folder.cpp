#include "training/learning/model_folder.h"

#include <format>

#include "common/fail.h"
#include "common/text.h"
#include "engine/loaded_model.h"
#include "model/locate.h"
#include "sed/names.h"
#include "training/learning/image_weights.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

constexpr const char* kIdentity = "network";
constexpr const char* kData = "data";

/// A classifier's weight or bias, whose rows run over [subframe][class], for other labels.
at::Tensor relabelled(const at::Tensor& rows, std::span<const std::string> from,
                      std::span<const std::string> to) {
  constexpr double kRareClass = -4;  // the logit from which a new class starts
  const at::Tensor old = rows.unflatten(0, {-1, std::ssize(from)});
  std::vector shape = old.sizes().vec();
  shape[1] = std::ssize(to);
  const at::Tensor fresh = old.new_full(shape, rows.dim() == 1 ? kRareClass : 0);
  for (std::int64_t c = 0; c < std::ssize(to); ++c) {
    if (const auto found = find_label(to[c], from))
      fresh.select(1, c).copy_(old.select(1, static_cast<std::int64_t>(*found)));
  }
  return fresh.flatten(0, 1);
}

}  // namespace

ModelFolder::ModelFolder(const Recipe& recipe, fs::path path, at::Device device, std::string data)
    : recipe_(recipe), path_(std::move(path)), device_(device), data_(std::move(data)) {
  const fs::path file = path_ / Manifest::kFileName;
  if (fs::exists(file)) {
    Manifest old = Manifest::load(path_);
    std::erase_if(old.members, std::not_fn(&MemberSpec::is_network));  // added after training
    if (old.classes.labels != recipe.manifest.classes.labels ||
        !std::ranges::equal(old.members, recipe.manifest.members, {}, &MemberSpec::name, &MemberSpec::name)) {
      fail(
          "\"{}\" was made for other labels or members than this recipe's; move it away or choose another "
          "folder.",
          file.native());
    }
  }
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) fail("Cannot make the folder \"{}\": {}.", path_.native(), error.message());
}

fs::path ModelFolder::weights_path(std::size_t member) const {
  return path_ / recipe_.manifest.members[member].weights_file();
}

fs::path ModelFolder::checkpoint_path(std::size_t member) const {
  return path_ / (recipe_.manifest.members[member].name + ".checkpoint");
}

std::string ModelFolder::identity(std::size_t member) const {
  const MemberSpec& m = recipe_.manifest.members[member];
  return std::format("{} {} for {}", m.architecture, m.options.str(),
                     joined(recipe_.manifest.labels_of(m), "; "));
}

nets::Tensors ModelFolder::load(const fs::path& path, std::size_t member, Metadata& metadata) const {
  nets::Tensors tensors = nets::load_tensors(path, &metadata);
  if (metadata[kIdentity] != identity(member)) {
    fail(
        "\"{}\" was made for other labels, options or layers than this recipe's; move it away or choose "
        "another folder.",
        path.native());
  }
  return tensors;
}

bool ModelFolder::is_finished(std::size_t member) const {
  if (!fs::exists(weights_path(member))) return false;
  Metadata metadata;
  load(weights_path(member), member, metadata);
  if (!data_.empty() && !metadata[kData].empty() && metadata[kData] != data_) {
    fail("\"{}\" was trained on other data. To train on this, choose another folder, or delete that file.",
         weights_path(member).native());
  }
  return true;
}

nets::Tensors ModelFolder::load_finished(std::size_t member) const {
  Metadata metadata;
  return load(weights_path(member), member, metadata);
}

void ModelFolder::finish(std::size_t member, const nets::Tensors& tensors) const {
  // Half precision is plenty for matrices. Statistics and biases, which may be tiny or huge, stay as they
  // are.
  nets::Tensors compact;
  for (const auto& [name, tensor] : tensors)
    compact[name] = tensor.dim() > 1 ? tensor.detach().to(at::kHalf) : tensor;
  nets::save_tensors(weights_path(member), compact, {{kIdentity, identity(member)}, {kData, data_}});
  fs::remove(checkpoint_path(member));
}

nets::Tensors ModelFolder::load_from_model(std::size_t member, const std::string& model) const {
  Metadata metadata;
  return load(find_model(model) / weights_path(member).filename(), member, metadata);
}

nets::Tensors ModelFolder::starting_weights(std::size_t member) const {
  const TrainingSettings& settings = recipe_.training[member];
  if (!settings.start_from_model.empty()) return start_from_model(member, settings.start_from_model);
  if (settings.start_from.empty()) return {};
  const fs::path file = locate(recipe_.manifest.backbone(settings.start_from));
  nets::Weights blank({}, 0, at::kCPU);
  build(member, blank);
  nets::Tensors start = adapt_image_weights(nets::load_tensors(file), blank.trained());
  if (std::ranges::none_of(start, [&](const auto& entry) { return blank.trained().contains(entry.first); })) {
    fail("The member {} cannot start from {}: they have no layer in common.",
         recipe_.manifest.members[member].name, settings.start_from);
  }
  return start;
}

/// Labels and options may differ.
nets::Tensors ModelFolder::start_from_model(std::size_t member, const std::string& model) const {
  const fs::path folder = find_model(model);
  const Manifest other = Manifest::load(folder);
  const MemberSpec& own = recipe_.manifest.members[member];
  const auto source = std::ranges::find(other.members, own.name, &MemberSpec::name);
  if (source == other.members.end() || source->architecture != own.architecture)
    fail("The model \"{}\" has no member {} of the architecture {}.", model, own.name, own.architecture);
  nets::Tensors tensors = nets::load_tensors(folder / own.weights_file());
  for (auto& [name, tensor] : tensors) {
    if (name.starts_with("scores.") || name.starts_with("attention."))
      tensor = relabelled(tensor, other.labels_of(*source), recipe_.manifest.classes.labels);
  }
  return tensors;
}

bool ModelFolder::complete() const {
  for (std::size_t member = 0; member < recipe_.training.size(); ++member) {
    if (!is_finished(member)) return false;
  }
  // One that is there may have been tuned since.
  if (!fs::exists(path_ / Manifest::kFileName)) recipe_.manifest.save(path_);
  return true;
}

nets::Tensors ModelFolder::load_checkpoint(std::size_t member, Metadata& metadata) const {
  return has_checkpoint(member) ? load(checkpoint_path(member), member, metadata) : nets::Tensors();
}

void ModelFolder::save_checkpoint(std::size_t member, const nets::Tensors& tensors, Metadata metadata) const {
  metadata[kIdentity] = identity(member);
  nets::save_tensors(checkpoint_path(member), tensors, metadata);
}

std::unique_ptr<nets::Network> ModelFolder::build(std::size_t member, nets::Weights& weights) const {
  const MemberSpec& m = recipe_.manifest.members[member];
  return std::make_unique<nets::Network>(m, classes(), weights,
                                         load_backbone(recipe_.manifest, m, {device_}).get());
}

std::unique_ptr<nets::Network> ModelFolder::build_frozen(std::size_t member,
                                                         const nets::Tensors& tensors) const {
  nets::Weights weights(tensors, "of " + recipe_.manifest.members[member].name, {device_});
  return build(member, weights);
}

}  // namespace sed::training
