#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace sed::nets {

using Tensors = std::map<std::string, at::Tensor>;

/// Reads a .safetensors or .tflite file. The tensors are read-only views of it.
Tensors load_tensors(const std::filesystem::path& path,
                     std::map<std::string, std::string>* metadata = nullptr);
void save_tensors(const std::filesystem::path& path, const Tensors& tensors,
                  const std::map<std::string, std::string>& metadata = {});

/// Where a network runs.
struct Placement {
  at::Device device = at::kCPU;
  /// Whether frozen layers on the CPU use our kernels. Otherwise they call LibTorch, as they do on a GPU.
  bool kernels = true;
  /// Of frozen convolutions and linear layers, where they call LibTorch.
  at::ScalarType precision = at::kFloat;
};

/// The named tensors from which layers are built.
class Weights {
 public:
  /// How a tensor starts when there is none to start from. Statistics are not trained by gradient.
  enum class Start { uniform, small_normal, zeros, ones, mean_statistic, variance_statistic };

  /// Frozen weights, all of which must be in `stored`. `origin` names them in errors.
  Weights(Tensors stored, std::string origin, Placement placement);
  /// Weights to train: copies of those in `stored`, and random ones for the others.
  Weights(Tensors stored, std::uint64_t seed, at::Device device);

  /// Axes of length 1 need not match. `uniform` spans +-1/sqrt(fan_in); 0 takes that from the shape.
  at::Tensor get(const std::string& name, at::IntArrayRef shape, Start start, std::int64_t fan_in = 0);

  bool trainable() const { return generator_.has_value(); }
  bool use_kernels() const { return !trainable() && placement_.kernels && placement_.device.is_cpu(); }
  at::Device device() const { return placement_.device; }
  at::ScalarType precision() const { return placement_.precision; }
  /// The tensors handed out for training.
  const Tensors& trained() const { return trained_; }
  std::int64_t parameter_count() const { return parameter_count_; }

 private:
  Tensors stored_;
  std::string origin_;
  Placement placement_;
  std::optional<at::Generator> generator_;
  Tensors trained_;
  std::int64_t parameter_count_ = 0;
};

}  // namespace sed::nets
