#include <hwy/cache_control.h>

#include <vector>

#include "kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/run_gru.cpp"
#include <hwy/foreach_target.h>

#include "kernels/multiply-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

/// `gates` holds the state's share of the reset, update and candidate gates, and `input` the input's.
HWY_INLINE void update_state(const float* input, float* gates, Index size, float* state) {
  for (Index i = 0; i < 2 * size; i += kLanes) store(sigmoid(load(input + i) + load(gates + i)), gates + i);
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
  for (Index item = 0; item < batch; ++item) starts[item] = states + item * size;

  for (Index step = 0; step < r.steps; ++step) {
    multiply({starts.data(), batch, 1, size, 0}, weights, Activation::none, gates);
    for (Index item = 0; item < batch; ++item) {
      float* state = states + item * size;
      const float* input = r.projections[item] + r.projection_offset + step * r.projection_step_stride;
      // A window has left the cache since the last hop. The next step's product hides the wait.
      for (Index i = 0; i < 3 * size && step + 1 < r.steps; i += kPanel)
        hwy::Prefetch(input + r.projection_step_stride + i);
      update_state(input, gates + item * 3 * size, size, state);
      if (step < r.silent_steps) continue;
      std::copy_n(state, size,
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
