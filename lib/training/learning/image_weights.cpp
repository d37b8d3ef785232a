#include "training/learning/image_weights.h"

#include <ATen/ops/upsample_linear1d.h>

namespace sed::training {

nets::Tensors adapt_image_weights(nets::Tensors tensors, const nets::Tensors& wanted) {
  for (auto& [name, tensor] : tensors) {
    if (tensor.dim() == 4 && tensor.size(1) == 3) tensor = tensor.sum(1, true);
  }
  const auto table = tensors.find("pos_embed");
  if (table == tensors.end() || !wanted.contains("time_positions")) return tensors;

  const auto side = static_cast<std::int64_t>(std::sqrt(table->second.size(1)));
  const at::Tensor grid =
      table->second[0].slice(0, -side * side).view({side, side, -1});  // without the class token
  const auto stretch = [&](const std::string& name, const at::Tensor& line) {
    tensors[name] = at::upsample_linear1d(line.t().unsqueeze(0), {wanted.at(name).size(0)}, false)[0].t();
  };
  stretch("time_positions", grid.mean(1));
  stretch("band_positions", grid.mean(0).sub(grid.mean(0).mean(0)));
  return tensors;
}

}  // namespace sed::training
