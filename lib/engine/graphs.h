#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <span>

#include "engine/recorder.h"

namespace sed {

/// On a GPU, launching a hop's hundreds of small kernels takes longer than running them. So the steps of a
/// live hop are recorded before it plays, and replayed whenever their shapes recur. Other steps run directly.
class Graphs {
 public:
  /// For each input, the parts that make up its batch.
  using Inputs = std::vector<std::vector<at::Tensor>>;
  struct Outcome {
    /// The batch is their first axis. They are valid until the next run().
    std::vector<at::Tensor> tensors;
    /// Numbers that depend on shapes alone.
    std::vector<std::int64_t> notes;
    std::int64_t multiply_adds = 0;
  };
  using Step = std::function<Outcome(const Inputs&)>;

  explicit Graphs(Recorder recorder) : recorder_(std::move(recorder)) {}

  bool enabled() const { return static_cast<bool>(recorder_.record); }
  void set_recording(bool recording) {
    if (enabled()) recording_ = recording;
  }

  /// `layers` and `settings` must name all that `step` depends on, besides the shapes of its inputs. No batch
  /// is larger than `most`. If enabled(), only one thread may call this.
  Outcome run(const void* layers, std::span<const std::int64_t> settings, std::int64_t most,
              const Inputs& inputs, const Step& step);

 private:
  struct Graph {
    Inputs inputs;  // each in one part
    Outcome outcome;
    Recorder::Work replay;
  };
  using BySize = std::map<std::int64_t, Graph>;

  BySize record(std::int64_t most, const Inputs& inputs, const Step& step) const;

  Recorder recorder_;
  bool recording_ = false;
  std::map<std::pair<const void*, std::vector<std::int64_t>>, BySize> graphs_;
};

}  // namespace sed
