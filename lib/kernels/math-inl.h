// Activations on vectors. Included once for each instruction set.
#if defined(SED_KERNELS_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SED_KERNELS_MATH_INL_H
#undef SED_KERNELS_MATH_INL_H
#else
#define SED_KERNELS_MATH_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, PackedMatrix::kPanel>;
using Vector = hn::Vec<Tag>;
constexpr Index kLanes = hn::MaxLanes(Tag());

HWY_INLINE Vector splat(float value) { return hn::Set(Tag(), value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Tag(), to); }

/// Within 3e-7 of e^x for |x| <= 80, in half the instructions of Highway's exact one.
HWY_INLINE Vector exponential(Vector x) {
  const hn::RebindToSigned<Tag> integers;
  const Vector exponent = hn::Min(hn::Max(x, splat(-80.0F)), splat(80.0F)) * splat(1.44269504F);
  const auto whole = hn::NearestInt(exponent);
  const Vector part = exponent - hn::ConvertTo(Tag(), whole);
  Vector power = hn::MulAdd(splat(1.32764719e-3F), part, splat(9.67554133e-3F));
  power = hn::MulAdd(power, part, splat(5.55071327e-2F));
  power = hn::MulAdd(power, part, splat(2.40221197e-1F));
  power = hn::MulAdd(power, part, splat(6.93146967e-1F));
  power = hn::MulAdd(power, part, splat(1.00000007F));
  return hn::BitCast(Tag(), hn::BitCast(integers, power) + hn::ShiftLeft<23>(whole));
}

HWY_INLINE Vector sigmoid(Vector x) { return splat(1.0F) / (splat(1.0F) + exponential(hn::Neg(x))); }
HWY_INLINE Vector hyperbolic_tangent(Vector x) {
  return hn::MulAdd(sigmoid(x + x), splat(2.0F), splat(-1.0F));
}

/// With erf from Abramowitz and Stegun, 7.1.26.
HWY_INLINE Vector gelu(Vector x) {
  const Vector z = hn::Abs(x) * splat(0.70710678F);
  const Vector t = splat(1.0F) / hn::MulAdd(z, splat(0.3275911F), splat(1.0F));
  Vector series = hn::MulAdd(splat(1.061405429F), t, splat(-1.453152027F));
  series = hn::MulAdd(series, t, splat(1.421413741F));
  series = hn::MulAdd(series, t, splat(-0.284496736F));
  series = hn::MulAdd(series, t, splat(0.254829592F));
  const Vector erfc = series * t * exponential(hn::Neg(z * z));
  return hn::NegMulAdd(hn::Abs(x) * splat(0.5F), erfc, hn::Max(x, splat(0.0F)));
}

/// `to` may be `from`.
template <typename Function>
HWY_INLINE void transform(const float* from, Index count, float* to, Function function) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) store(function(load(from + i)), to + i);
  if (i == count) return;
  std::array<float, kLanes> rest{};
  std::copy(from + i, from + count, rest.begin());
  store(function(load(rest.data())), rest.data());
  std::copy_n(rest.begin(), count - i, to + i);
}

/// The activations that only cut values off. A kernel applies them while its sums are still in registers.
struct Bounds {
  explicit Bounds(Activation activation)
      : least(activation == Activation::relu || activation == Activation::relu6 ? 0 : -INFINITY),
        most(activation == Activation::relu6 ? 6 : INFINITY),
        whole(least == 0 || activation == Activation::none) {}

  HWY_INLINE Vector operator()(Vector x) const { return hn::Min(splat(most), hn::Max(splat(least), x)); }

  float least, most;
  /// Whether this is all that the activation does.
  bool whole;
};

inline void activate_simd(const float* from, Index count, Activation activation, float* to) {
  if (activation == Activation::none && from == to) return;
  switch (activation) {
    case Activation::leaky_relu:
      return transform(from, count, to, [](Vector x) HWY_ATTR { return hn::Max(x, x * splat(0.1F)); });
    case Activation::sigmoid:
      return transform(from, count, to, [](Vector x) HWY_ATTR { return sigmoid(x); });
    case Activation::silu:
      return transform(from, count, to, [](Vector x) HWY_ATTR { return x * sigmoid(x); });
    case Activation::gelu:
      return transform(from, count, to, [](Vector x) HWY_ATTR { return gelu(x); });
    default:
      return transform(from, count, to, Bounds(activation));
  }
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
