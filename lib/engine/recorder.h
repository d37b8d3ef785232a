#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace sed {

/// Makes CUDA graphs.
struct Recorder {
  using Work = std::function<void()>;

  /// Notes what `work` asks of the device, without doing it. The result does all of that with one launch, on
  /// the same memory. Empty on the CPU.
  std::function<Work(const Work& work)> record;
  /// Ascending. A batch is padded to the next of these.
  std::vector<std::int64_t> batch_sizes = {4, 32, 256};
};

}  // namespace sed
