#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace sed {

/// Rows of floats.
struct Matrix {
  std::int64_t width = 0;
  std::vector<float> values = {};

  static Matrix zeros(std::int64_t rows, std::int64_t width) {
    return {width, std::vector<float>(rows * width)};
  }
  std::int64_t rows() const { return width == 0 ? 0 : std::ssize(values) / width; }
  std::span<float> operator[](std::int64_t row) { return std::span(values).subspan(row * width, width); }
  std::span<const float> operator[](std::int64_t row) const {
    return std::span(values).subspan(row * width, width);
  }
  /// The rows [first, end).
  Matrix part(std::int64_t first, std::int64_t end) const {
    return {width, {values.begin() + first * width, values.begin() + end * width}};
  }

  void add(std::span<const float> row) {
    width = std::ssize(row);
    values.append_range(row);
  }
  void append(const Matrix& more) {
    if (more.width > 0) width = more.width;
    values.append_range(more.values);
  }
  bool operator==(const Matrix&) const = default;
};

/// The content of a file of weights that holds only matrices of floats, none of them empty.
using Matrices = std::map<std::string, Matrix>;

Matrices read_matrices(const std::filesystem::path& path);
void write_matrices(const std::filesystem::path& path, const Matrices& matrices);

/// The name of a matrix that belongs to one class. `part` holds no colon.
inline std::string name_for(const std::string& part, const std::string& label) { return part + ":" + label; }

}  // namespace sed
