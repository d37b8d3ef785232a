#include "nets/floats.h"

#include <ATen/ops/from_blob.h>
#include <c10/util/accumulate.h>

#include <array>
#include <bit>

#include "kernels/kernels.h"

namespace sed::nets {
namespace {

constexpr int kKeptSizes = 20;  // up to 2 MB
constexpr std::size_t kKeptOfASize = 8;

struct Block {
  int size;  // a power of two, by its exponent
  kernels::Aligned<float> values;
};

thread_local std::array<std::vector<std::unique_ptr<Block>>, kKeptSizes> spare;

void give_back(void* pointer) {
  std::unique_ptr<Block> block(static_cast<Block*>(pointer));
  if (block->size < kKeptSizes && spare.at(block->size).size() < kKeptOfASize)
    spare.at(block->size).push_back(std::move(block));
}

}  // namespace

at::Tensor empty_floats(at::IntArrayRef sizes) {
  const auto count = std::max<std::uint64_t>(1, c10::multiply_integers(sizes));
  const int size = std::bit_width(count - 1);
  std::unique_ptr<Block> block;
  if (size < kKeptSizes && !spare.at(size).empty()) {
    block = std::move(spare.at(size).back());
    spare.at(size).pop_back();
  } else {
    block = std::make_unique<Block>(size, kernels::allocate<float>(kernels::Index{1} << size));
  }
  float* values = block->values.get();
  return at::for_blob(values, sizes)
      .context(block.release(), give_back)
      .options(at::kFloat)
      .target_device(at::Device(at::kCPU))
      .make_tensor();
}

}  // namespace sed::nets
