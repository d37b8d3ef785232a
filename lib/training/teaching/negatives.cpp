#include "training/teaching/negatives.h"

#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <ranges>

#include "common/fail.h"
#include "common/table.h"
#include "engine/linear.h"
#include "engine/patterns.h"
#include "nets/weights.h"

namespace sed::training {
namespace {

// The steps between sixteen levels: of tones, and of a normal spread.
constexpr float kToneStep = 0.13;
constexpr float kNormalStep = 0.335;
constexpr float kMiddleLevel = 7.5;
constexpr std::string_view kClassPrefix = "class:";

template <typename T>
at::Tensor tensor_of(const std::vector<T>& values, std::int64_t width) {
  return at::from_blob(const_cast<T*>(values.data()), {std::ssize(values) / width, width},
                       c10::CppTypeToScalarType<T>::value)
      .clone();
}

template <typename T>
std::vector<T> values_of(const at::Tensor& tensor) {
  const at::Tensor converted = tensor.to(c10::CppTypeToScalarType<T>::value, false, true);
  return {converted.const_data_ptr<T>(), converted.const_data_ptr<T>() + converted.numel()};
}

/// Two values to a byte.
at::Tensor pack(const Matrix& matrix, float step) {
  const auto level = [&](float value) {
    return std::clamp<std::int64_t>(std::lround(value / step + kMiddleLevel), 0, 15);
  };
  std::vector<std::uint8_t> bytes;
  for (const auto pair : std::views::chunk(matrix.values, 2))
    bytes.push_back(16 * level(pair[0]) + level(pair[1]));
  return tensor_of(bytes, matrix.width / 2);
}

Matrix unpack(const at::Tensor& packed, float step) {
  Matrix matrix{2 * packed.size(1)};
  for (const int byte : values_of<std::uint8_t>(packed)) {
    for (const int level : {byte / 16, byte % 16})
      matrix.values.push_back((static_cast<float>(level) - kMiddleLevel) * step);
  }
  return matrix;
}

Matrix unpack_summaries(const at::Tensor& packed) {
  Matrix summaries = unpack(packed, 1);
  for (std::int64_t row = 0; row < summaries.rows(); ++row) normalise(summaries[row]);
  return summaries;
}

}  // namespace

Negatives Negatives::read(const std::filesystem::path& file) {
  std::map<std::string, std::string> metadata;
  const nets::Tensors tensors = nets::load_tensors(file, &metadata);
  const Table facts = Table::parse(metadata["negatives"], file.native());
  Negatives negatives{.trunks = facts.texts("trunks"),
                      .digest = facts.text("digest"),
                      .span = to_samples(facts.number("span", {0.01, 5})),
                      .ordinary_hours = facts.number("ordinary_hours", {0, 1e6}),
                      .tones_hours = facts.number("tones_hours", {0, 1e6})};
  const auto require = [&](bool holds) {
    if (!holds) fail("The negatives \"{}\" are damaged: their parts do not fit together.", file.native());
  };
  for (const auto& [name, tensor] : tensors) {
    require(tensor.dim() == 2);
    if (name == "whitening") negatives.whitening = {tensor.size(1), values_of<float>(tensor)};
    if (name == "sounds") negatives.sounds = unpack_summaries(tensor);
    if (name == "ordinary") negatives.ordinary = unpack_summaries(tensor);
    if (name == "tones") negatives.tones = unpack(tensor, kToneStep);
    if (name.starts_with(kClassPrefix))
      negatives.classes[name.substr(kClassPrefix.size())] = values_of<std::int64_t>(tensor);
  }
  const std::int64_t width = negatives.whitening.rows();
  require(width > 0 && negatives.sounds.width == width);
  require(negatives.ordinary.rows() == 0 || negatives.ordinary.width == width);
  require(negatives.tones.rows() == 0 || negatives.tones.width == Tones::kBands);
  for (const std::int64_t row : negatives.classes | std::views::values | std::views::join)
    require(row >= 0 && row < negatives.sounds.rows());
  return negatives;
}

void Negatives::write(const std::filesystem::path& file) const {
  const float step = kNormalStep / std::sqrt(static_cast<float>(whitening.rows()));
  nets::Tensors tensors{{"whitening", tensor_of(whitening.values, whitening.width).to(at::kHalf)},
                        {"sounds", pack(sounds, step)}};
  if (ordinary.rows() > 0) tensors["ordinary"] = pack(ordinary, step);
  if (tones.rows() > 0) tensors["tones"] = pack(tones, kToneStep);
  for (const auto& [label, rows] : classes) tensors[std::string(kClassPrefix) + label] = tensor_of(rows, 1);

  Table facts;
  facts.set_texts("trunks", trunks);
  facts.set_text("digest", digest);
  facts.set_number("span", to_seconds(span));
  facts.set_number("ordinary_hours", ordinary_hours);
  facts.set_number("tones_hours", tones_hours);
  nets::save_tensors(file, tensors, {{"negatives", facts.document()}});
}

}  // namespace sed::training
