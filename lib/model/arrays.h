#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sed {

enum class ElementType { f32, f16, bf16, f64, i64, u8 };

/// A stored tensor, in row-major order.
struct Array {
  ElementType type;
  std::vector<std::int64_t> shape;
  std::string_view bytes;
};

template <typename T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// The content of a file of weights.
struct Arrays {
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> metadata;
  /// Keeps the arrays' bytes alive.
  std::shared_ptr<const void> storage;
};

}  // namespace sed
