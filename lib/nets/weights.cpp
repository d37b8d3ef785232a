#include "nets/weights.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <array>

#include "common/fail.h"
#include "model/safetensors.h"
#include "model/tflite.h"

namespace sed::nets {
namespace {

constexpr std::int64_t kMostParameters = 100'000'000;

// In the order of ElementType.
constexpr std::array kScalarTypes{at::kFloat, at::kHalf, at::kBFloat16, at::kDouble, at::kLong, at::kByte};

std::vector<std::int64_t> squeezed(at::IntArrayRef shape) {
  std::vector<std::int64_t> extents = shape.vec();
  std::erase(extents, 1);
  return extents;
}

at::Tensor fresh(at::IntArrayRef shape, Weights::Start start, std::int64_t fan_in, at::Generator& generator) {
  using enum Weights::Start;
  const at::Tensor tensor = at::empty(shape, at::kFloat);
  if (start == small_normal) return tensor.normal_(0, 0.02, generator);
  if (start != uniform) return tensor.fill_(start == ones || start == variance_statistic ? 1 : 0);
  const double bound = 1 / std::sqrt(fan_in > 0 ? fan_in : tensor.numel() / shape[0]);
  return tensor.uniform_(-bound, bound, generator);
}

}  // namespace

Tensors load_tensors(const std::filesystem::path& path, std::map<std::string, std::string>* metadata) {
  const Arrays content = path.extension() == ".tflite" ? read_tflite(path) : read_safetensors(path);
  if (metadata != nullptr) *metadata = content.metadata;
  Tensors tensors;
  for (const auto& [name, array] : content.arrays) {
    if (array.bytes.empty()) continue;
    tensors[name] = at::from_blob(
        const_cast<char*>(array.bytes.data()), array.shape, [storage = content.storage](void* /*data*/) {},
        kScalarTypes[static_cast<int>(array.type)]);
  }
  return tensors;
}

void save_tensors(const std::filesystem::path& path, const Tensors& tensors,
                  const std::map<std::string, std::string>& metadata) {
  Arrays content{.metadata = metadata};
  std::vector<at::Tensor> on_host;
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor& plain = on_host.emplace_back(tensor.detach().cpu().contiguous());
    const auto type = std::ranges::find(kScalarTypes, plain.scalar_type()) - kScalarTypes.begin();
    content.arrays[name] = {static_cast<ElementType>(type),
                            plain.sizes().vec(),
                            {static_cast<const char*>(plain.const_data_ptr()), plain.nbytes()}};
  }
  write_safetensors(path, content);
}

Weights::Weights(Tensors stored, std::string origin, Placement placement)
    : stored_(std::move(stored)), origin_(std::move(origin)), placement_(placement) {}

Weights::Weights(Tensors stored, std::uint64_t seed, at::Device device)
    : stored_(std::move(stored)),
      origin_("to start from"),
      placement_{device},
      generator_(at::make_generator<at::CPUGeneratorImpl>(seed)) {}

at::Tensor Weights::get(const std::string& name, at::IntArrayRef shape, Start start, std::int64_t fan_in) {
  at::Tensor tensor;
  if (const auto found = stored_.find(name); found != stored_.end()) {
    if (squeezed(found->second.sizes()) != squeezed(shape)) {
      fail("The weights {} do not fit the network: {} is {}, not {}.", origin_, name,
           found->second.sizes().vec(), shape.vec());
    }
    tensor = found->second.detach().to(at::kFloat, false, true).reshape(shape).contiguous();
    if (!std::isfinite(tensor.sum().item<float>())) {
      fail("The weights {} are damaged: {} holds a value that is not a finite number.", origin_, name);
    }
  } else if (generator_) {
    if (parameter_count_ + c10::multiply_integers(shape) > kMostParameters)
      fail("A network may have {} million parameters at most.", kMostParameters / 1'000'000);
    tensor = fresh(shape, start, fan_in, *generator_);
  } else {
    fail("The weights {} do not fit the network: they lack {}.", origin_, name);
  }
  tensor = tensor.to(placement_.device);
  const bool parameter = start != Start::mean_statistic && start != Start::variance_statistic;
  if (parameter) parameter_count_ += tensor.numel();
  if (trainable()) trained_[name] = tensor.requires_grad_(parameter);
  return tensor;
}

}  // namespace sed::nets
