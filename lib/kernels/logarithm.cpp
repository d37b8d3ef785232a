#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/logarithm.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

void take_logarithm_simd(std::span<float> values, const LogScale& log) {
  transform(values.data(), std::ssize(values), [&](Vector x) HWY_ATTR {
    const Vector positive = hn::Max(x + splat(log.offset), splat(1e-30F));
    return hn::Clamp(hn::Log(Tag(), positive) * splat(log.scale), splat(log.least), splat(log.most));
  });
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sed::kernels {

HWY_EXPORT(take_logarithm_simd);

void take_logarithm(std::span<float> values, const LogScale& log) {
  HWY_DYNAMIC_DISPATCH(take_logarithm_simd)(values, log);
}

}  // namespace sed::kernels
#endif
