#include "model/tflite.h"

#include <minizip/unzip.h>

#include <cstring>
#include <list>
#include <sstream>

#include "common/fail.h"
#include "common/files.h"
#include "tflite_generated.h"

namespace sed {
namespace {

constexpr std::int8_t kInt32 = 2;
constexpr std::int8_t kInt8 = 9;
constexpr int kLargestLabelFile = 1 << 20;

struct Constant {
  std::vector<std::int64_t> shape;
  std::vector<float> values;
};

template <typename T>
const T& item(const flatbuffers::Vector<flatbuffers::Offset<T>>& list, std::uint32_t index) {
  if (index >= list.size()) fail("it refers to an entry that it lacks");
  return *list[index];
}

/// Weights are quantised symmetrically, with one scale in all or one for each output channel. That is the
/// first axis, except in a depthwise kernel, whose first axis is 1 and whose channels come last.
template <typename Integer>
Constant dequantise(const tflite::Model& model, const tflite::Tensor& tensor) {
  const auto* data = item(*model.buffers(), tensor.buffer()).data();
  const auto* scales = tensor.quantization() != nullptr ? tensor.quantization()->scale() : nullptr;
  if (data == nullptr || scales == nullptr || tensor.shape() == nullptr)
    fail("a layer has no quantised weights");
  Constant constant{{tensor.shape()->begin(), tensor.shape()->end()}, {}};
  const std::size_t count = data->size() / sizeof(Integer);
  std::size_t expected = 1;
  for (const std::int64_t extent : constant.shape) expected *= std::clamp<std::size_t>(extent, 0, count + 1);
  if (constant.shape.empty() || constant.shape.size() > 4 || count == 0 || expected != count ||
      scales->size() == 0 || count % scales->size() != 0 ||
      std::ranges::any_of(constant.shape, [&](std::size_t n) { return n > count; })) {
    fail("a layer's shape and size disagree");
  }
  const std::size_t run = constant.shape[0] == 1 ? 1 : count / scales->size();
  for (std::size_t i = 0; i < count; ++i) {
    Integer value = 0;
    std::memcpy(&value, data->data() + i * sizeof value, sizeof value);
    constant.values.push_back(static_cast<float>(value) * scales->Get(i / run % scales->size()));
  }
  return constant;
}

/// [out][height][width][in] becomes [out][in][height][width].
Constant to_torch_layout(const Constant& kernel) {
  if (kernel.shape.size() != 4) return kernel;
  const std::int64_t outputs = kernel.shape[0];
  const std::int64_t taps = kernel.shape[1] * kernel.shape[2];
  const std::int64_t inputs = kernel.shape[3];
  Constant moved{{outputs, inputs, kernel.shape[1], kernel.shape[2]}, kernel.values};
  if (outputs == 1) std::swap(moved.shape[0], moved.shape[1]);
  for (std::int64_t i = 0; i < std::ssize(kernel.values); ++i) {
    moved.values[(i / (taps * inputs) * inputs + i % inputs) * taps + i / inputs % taps] = kernel.values[i];
  }
  return moved;
}

Arrays parse(std::string_view bytes) {
  flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (bytes.size() < 8 || !tflite::VerifyModelBuffer(verifier)) fail("it is not a TensorFlow Lite model");
  const tflite::Model& model = *tflite::GetModel(bytes.data());
  const tflite::Graph& graph = item(*model.graphs(), 0);

  const auto storage = std::make_shared<std::list<Constant>>();
  Arrays content{.storage = storage};
  std::size_t total = 0;
  const auto add = [&](const char* part, Constant constant) {
    const Constant& kept = storage->emplace_back(std::move(constant));
    total += kept.values.size();
    if (total > bytes.size()) fail("its layers overlap");
    const std::string_view view(reinterpret_cast<const char*>(kept.values.data()),
                                kept.values.size() * sizeof(float));
    content.arrays[std::format("layers.{}.{}", (storage->size() - 1) / 2, part)] = {ElementType::f32,
                                                                                    kept.shape, view};
  };
  for (const tflite::Operator* layer : *graph.operators()) {
    if (layer->inputs() == nullptr || layer->inputs()->size() != 3 || layer->inputs()->Get(2) < 0) continue;
    const tflite::Tensor& weight = item(*graph.tensors(), layer->inputs()->Get(1));
    const tflite::Tensor& bias = item(*graph.tensors(), layer->inputs()->Get(2));
    if (weight.type() != kInt8 || bias.type() != kInt32) continue;
    add("weight", to_torch_layout(dequantise<std::int8_t>(model, weight)));
    add("bias", dequantise<std::int32_t>(model, bias));
  }
  return content;
}

}  // namespace

Arrays read_tflite(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    return parse(file.bytes());
  } catch (const Error& error) {
    fail("The weights \"{}\" are damaged: {}.", path.native(), error.what());
  }
}

std::vector<std::string> read_tflite_labels(const std::filesystem::path& path) {
  const std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen64(path.c_str()), unzClose);
  std::string text(kLargestLabelFile, '\0');
  const bool opened = archive && unzOpenCurrentFile(archive.get()) == UNZ_OK;
  const int size = opened ? unzReadCurrentFile(archive.get(), text.data(), text.size()) : 0;
  if (size <= 0) fail("\"{}\" holds no list of labels.", path.native());
  text.resize(size);

  std::vector<std::string> labels;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) labels.push_back(line);
  return labels;
}

}  // namespace sed
