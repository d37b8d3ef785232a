#pragma once

#include "nets/network.h"
#include "training/recipe.h"

namespace sed::training {

/// The folder in which a recipe's members are made. It becomes the model.
class ModelFolder {
 public:
  /// `data` is the fingerprint of the training data, if there is any. A folder that holds another model is
  /// an Error.
  ModelFolder(const Recipe& recipe, std::filesystem::path path, at::Device device, std::string data);

  const Recipe& recipe() const { return recipe_; }
  at::Device device() const { return device_; }
  int classes() const { return static_cast<int>(recipe_.manifest.classes.labels.size()); }

  bool is_finished(std::size_t member) const;
  nets::Tensors load_finished(std::size_t member) const;
  /// Stores a member's final weights, and removes its checkpoint.
  void finish(std::size_t member, const nets::Tensors& tensors) const;
  /// The weights of the member of the same name in another model.
  nets::Tensors load_from_model(std::size_t member, const std::string& model) const;
  /// What the recipe has a member start from. Empty for a random start.
  nets::Tensors starting_weights(std::size_t member) const;
  /// Writes model.toml once every member is finished, unless it is there already.
  bool complete() const;

  using Metadata = std::map<std::string, std::string>;
  bool has_checkpoint(std::size_t member) const { return std::filesystem::exists(checkpoint_path(member)); }
  /// Empty if there is none.
  nets::Tensors load_checkpoint(std::size_t member, Metadata& metadata) const;
  void save_checkpoint(std::size_t member, const nets::Tensors& tensors, Metadata metadata) const;

  std::unique_ptr<nets::Network> build(std::size_t member, nets::Weights& weights) const;
  std::unique_ptr<nets::Network> build_frozen(std::size_t member, const nets::Tensors& tensors) const;

 private:
  nets::Tensors start_from_model(std::size_t member, const std::string& model) const;
  std::filesystem::path weights_path(std::size_t member) const;
  std::filesystem::path checkpoint_path(std::size_t member) const;
  /// What a member's weights must agree on with the recipe.
  std::string identity(std::size_t member) const;
  nets::Tensors load(const std::filesystem::path& path, std::size_t member, Metadata& metadata) const;

  const Recipe& recipe_;
  std::filesystem::path path_;
  at::Device device_;
  std::string data_;
};

}  // namespace sed::training
