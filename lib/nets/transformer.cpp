// The layers of a transformer that see the whole window.

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/maximum.h>
#include <ATen/ops/randperm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/upsample_linear1d.h>

#include "nets/building.h"

namespace sed::nets {

void Builder::attention(int heads) {
  start_head();
  channels_ /= 3;
  add_stateless([heads, width = channels_](const at::Tensor& x, Pass& pass) {
    const std::int64_t cells = x.size(1) * x.size(2);
    const at::Tensor parts = x.reshape({x.size(0), cells, 3, heads, width / heads}).permute({2, 0, 3, 1, 4});
    pass.out.multiply_adds += 2 * x.size(0) * cells * cells * width;
    const at::Tensor mixed = at::scaled_dot_product_attention(parts[0], parts[1], parts[2]);
    return mixed.transpose(1, 2).reshape({x.size(0), x.size(1), x.size(2), width});
  });
}

void Builder::positions(const std::string& name, Axis axis, int size) {
  start_head();
  add_stateless([table = weights_->get(name, {size, channels_}, Start::small_normal), axis](
                    const at::Tensor& x, Pass& /*pass*/) {
    const std::int64_t length = x.size(static_cast<int>(axis));
    const at::Tensor fitted = length <= table.size(0)
                                  ? table.slice(0, 0, length)
                                  : at::upsample_linear1d(table.t().unsqueeze(0), {length}, false)[0].t();
    return x + (axis == Axis::frames ? fitted.unsqueeze(1) : fitted);
  });
}

void Builder::patchout(Axis axis, double share) {
  start_head();
  add_stateless([axis = static_cast<int>(axis), share](const at::Tensor& x, Pass& pass) {
    if (pass.training == nullptr) return x;
    const std::int64_t length = x.size(axis);
    const auto dropped = static_cast<std::int64_t>(share * static_cast<double>(length));
    const at::Tensor order = at::randperm(length, pass.training->generator, x.options().dtype(at::kLong));
    return x.index_select(axis, std::get<0>(order.slice(0, dropped).sort()));
  });
}

void Builder::floor_below_peak(double range) {
  start_head();
  add_stateless([range](const at::Tensor& x, Pass& /*pass*/) {
    return at::maximum(x, x.amax({1, 2, 3}, true) - range);
  });
}

void Builder::pad_to(int frames) {
  start_head();
  add_stateless([frames](const at::Tensor& x, Pass& /*pass*/) {
    if (x.size(1) >= frames) return x;
    return at::cat({x, x.slice(1, -1).expand({-1, frames - x.size(1), -1, -1})}, 1);
  });
}

}  // namespace sed::nets
