#include "model/matrix.h"

#include <cstring>

#include "common/fail.h"
#include "model/safetensors.h"
#include "sed/names.h"

namespace sed {

Matrices read_matrices(const std::filesystem::path& path) {
  const Arrays file = read_safetensors(path);
  Matrices matrices;
  for (const auto& [name, array] : file.arrays) {
    if (array.type != ElementType::f32 || array.shape.size() != 2 || array.bytes.empty())
      fail("The weights \"{}\" are damaged: {} is not a matrix of floats.", path.native(), printable(name));
    Matrix& matrix = matrices[name] = Matrix::zeros(array.shape[0], array.shape[1]);
    std::memcpy(matrix.values.data(), array.bytes.data(), array.bytes.size());
  }
  return matrices;
}

void write_matrices(const std::filesystem::path& path, const Matrices& matrices) {
  Arrays file;
  for (const auto& [name, matrix] : matrices)
    file.arrays[name] = {ElementType::f32, {matrix.rows(), matrix.width}, bytes_of(matrix.values)};
  write_safetensors(path, file);
}

}  // namespace sed
