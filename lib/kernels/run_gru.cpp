#include <hwy/cache_control.h>

#include <vector>

#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/run_gru.cpp"
#include <hwy/foreach_target.h>

#include "kernels/multiply-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

constexpr Index kStepsAhead = 2;

/// Turns the state's share of the reset and update gates into their values. `input` holds the input's share.
HWY_INLINE void open_gates(const float* input, float* gates, Index size) {
  for (Index i = 0; i < 2 * size; i += kLanes) store(sigmoid(load(input + i) + load(gates + i)), gates + i);
}

/// After the two open gates comes the state's share of the candidate.
HWY_INLINE void update_state(const float* input, const float* gates, Index size, float* state) {
  for (Index i = 0; i < size; i += kLanes) {
    const Vector candidate = hyperbolic_tangent(
        hn::MulAdd(load(gates + i), load(gates + 2 * size + i), load(input + 2 * size + i)));
    store(hn::MulAdd(load(gates + size + i), load(state + i) - candidate, candidate), state + i);
  }
}

void run_gru_simd(const Recurrence& r, const PackedMatrix& weights) {
  const Index batch = std::ssize(r.projections);
  const Index size = weights.depth();
  const auto memory = allocate<float>(batch * 4 * size);
  float* states = memory.get();
  float* gates = states + batch * size;
  std::fill_n(states, batch * size, 0.0F);
  std::vector<const float*> starts(batch);
  for (Index item = 0; item < batch; ++item) {
    starts[item] = states + item * size;
    if (r.start != nullptr) std::copy_n(r.start + item * r.start_batch_stride, size, states + item * size);
  }

  for (Index step = 0; step < r.steps; ++step) {
    if (const Rows rows{starts.data(), batch, 1, size, 0}; weights.arithmetic() == Arithmetic::floats) {
      multiply<Arithmetic::floats>(rows, weights, Activation::none, gates);
    } else {
      multiply<Arithmetic::bits16>(round_frames<Arithmetic::bits16>(rows, {1, size, 0}), weights,
                                   Activation::none, gates);
    }
    // Apart, so that no long chain of operations waits for the one before it.
    const Index place = r.projection_offset + step * r.projection_step_stride;
    for (Index item = 0; item < batch; ++item) {
      const float* input = r.projections[item] + place;
      // A window has left the cache since the last hop.
      for (Index i = 0; i < 3 * size && step + kStepsAhead < r.steps; i += kPanel)
        hwy::Prefetch(input + kStepsAhead * r.projection_step_stride + i);
      open_gates(input, gates + item * 3 * size, size);
    }
    for (Index item = 0; item < batch; ++item)
      update_state(r.projections[item] + place, gates + item * 3 * size, size, states + item * size);
    for (Index item = 0; item < batch && step >= r.silent_steps; ++item) {
      std::copy_n(starts[item], size,
                  r.output + item * r.output_batch_stride + (step - r.silent_steps) * r.output_step_stride);
    }
  }
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sed::kernels {

HWY_EXPORT(run_gru_simd);

void run_gru(const Recurrence& recurrence, const PackedMatrix& weights) {
  HWY_DYNAMIC_DISPATCH(run_gru_simd)(recurrence, weights);
}

}  // namespace sed::kernels
#endif
