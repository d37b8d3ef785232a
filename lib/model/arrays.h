#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sed {

enum class ElementType { f32, f16, bf16, f64, i64 };

/// A stored tensor, in row-major order.
struct Array {
  ElementType type;
  std::vector<std::int64_t> shape;
  std::string_view bytes;
};

/// The content of a file of weights.
struct Arrays {
  std::map<std::string, Array> arrays;
  std::map<std::string, std::string> metadata;
  /// Keeps the arrays' bytes alive.
  std::shared_ptr<const void> storage;
};

}  // namespace sed
