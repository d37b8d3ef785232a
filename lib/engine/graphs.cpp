#include "engine/graphs.h"

#include <ATen/ops/cat.h>

namespace sed {

Graphs::BySize Graphs::record(std::int64_t most, const Inputs& inputs, const Step& step) const {
  BySize graphs;
  for (const std::int64_t size : recorder_.batch_sizes) {
    if (size > most) break;
    Graph& graph = graphs[size];
    for (const std::vector<at::Tensor>& parts : inputs) {
      std::vector<std::int64_t> shape = parts.front().sizes().vec();
      shape[0] = size;
      graph.inputs.push_back({parts.front().new_zeros(shape)});
    }
    step(graph.inputs);  // cuDNN and cuBLAS cannot set themselves up during a recording
    graph.replay = recorder_.record([&graph, step] { graph.outcome = step(graph.inputs); });
  }
  return graphs;
}

Graphs::Outcome Graphs::run(const void* layers, std::span<const std::int64_t> settings, std::int64_t most,
                            const Inputs& inputs, const Step& step) {
  if (!enabled()) return step(inputs);
  std::pair key(layers, std::vector(settings.begin(), settings.end()));
  for (const std::vector<at::Tensor>& parts : inputs)
    std::ranges::copy(parts.front().sizes().slice(1), std::back_inserter(key.second));
  if (recording_ && !graphs_.contains(key)) graphs_.emplace(key, record(most, inputs, step));

  const auto known = graphs_.find(key);
  if (known == graphs_.end()) return step(inputs);
  std::int64_t batch = 0;
  for (const at::Tensor& part : inputs.front()) batch += part.size(0);
  const auto fitting = known->second.lower_bound(batch);
  if (fitting == known->second.end()) return step(inputs);
  const auto& [size, graph] = *fitting;

  // Rows beyond the batch keep older streams' values. No layer mixes rows.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    at::Tensor rows = graph.inputs[i].front().narrow(0, 0, batch);
    at::cat_out(rows, inputs[i]);
  }
  graph.replay();
  Outcome outcome = graph.outcome;
  for (at::Tensor& tensor : outcome.tensors) tensor = tensor.defined() ? tensor.narrow(0, 0, batch) : tensor;
  outcome.multiply_adds = outcome.multiply_adds / size * batch;
  return outcome;
}

}  // namespace sed
