// Each lane of a vector works on a frame of its own. So the transform needs no shuffles, and the filters can
// skip their zeros.

#include "kernels/log_mel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/log_mel.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sed::kernels::HWY_NAMESPACE {

struct Complex {
  Vector real, imaginary;
};

HWY_INLINE Complex operator+(Complex a, Complex b) { return {a.real + b.real, a.imaginary + b.imaginary}; }
HWY_INLINE Complex operator-(Complex a, Complex b) { return {a.real - b.real, a.imaginary - b.imaginary}; }
HWY_INLINE Complex operator*(Complex a, std::complex<float> b) {
  return {hn::NegMulAdd(a.imaginary, splat(b.imag()), a.real * splat(b.real())),
          hn::MulAdd(a.imaginary, splat(b.real()), a.real * splat(b.imag()))};
}
HWY_INLINE Complex times_minus_i(Complex a) { return {a.imaginary, hn::Neg(a.real)}; }

/// Joins kRadix transforms of `length` values into one, all along `values`.
template <Index kRadix>
void run_pass(std::span<Complex> values, Index length, std::span<const std::complex<float>> roots) {
  const Index turn = std::ssize(roots) / kRadix;
  for (Index k = 0, angle = 0, step = turn / length; k < length; ++k, angle += step) {
    for (Index first = k; first < std::ssize(values); first += kRadix * length) {
      Complex* place = &values[first];
      std::array<Complex, kRadix> x{place[0]};
      HWY_UNROLL(4)
      for (Index i = 1; i < kRadix; ++i) x[i] = place[i * length] * roots[i * angle];
      if constexpr (kRadix == 4) {
        const Complex turned = times_minus_i(x[1] - x[3]);
        place[0] = (x[0] + x[2]) + (x[1] + x[3]);
        place[length] = (x[0] - x[2]) + turned;
        place[2 * length] = (x[0] + x[2]) - (x[1] + x[3]);
        place[3 * length] = (x[0] - x[2]) - turned;
      } else {
        for (Index out = 0; out < kRadix; ++out) {
          Complex sum = x[0];
          for (Index i = 1; i < kRadix; ++i) sum = sum + x[i] * roots[i * out % kRadix * turn];
          place[out * length] = sum;
        }
      }
    }
  }
}

/// Up to kLanes frames at a time.
class FrameBatch {
 public:
  explicit FrameBatch(const LogMel& tables)
      : tables_(tables),
        size_(std::ssize(tables.window)),
        width_(kLanes + (size_ - 1) / tables.hop),
        samples_(allocate<float>(tables.hop * width_)),
        values_(allocate<Complex>(size_ / 2)),
        spectrum_(allocate<Vector>(size_ / 2 + 1)) {}

  void run(std::span<const float* const> channels, Index first, Index frames, float* output) {
    for (Index bin = 0; bin <= size_ / 2; ++bin) spectrum_[bin] = splat(0);
    for (const float* channel : channels) {
      take_samples(channel + first * tables_.hop, frames);
      transform_pairs();
      add_power(1.0F / static_cast<float>(channels.size()));
    }
    for (Index bin = 0; tables_.magnitude && bin <= size_ / 2; ++bin)
      spectrum_[bin] = hn::Sqrt(spectrum_[bin]);
    write_bands(frames, output);
  }

 private:
  /// Lays each hop of samples down a column, so that the frames' nth samples lie side by side.
  void take_samples(const float* from, Index frames) {
    const Index hop = tables_.hop;
    const Index width = width_;
    for (Index column = 0, left = (frames - 1) * hop + size_; column < width; ++column, left -= hop) {
      float* to = &samples_[column];
      const Index count = std::clamp<Index>(left, 0, hop);
      HWY_UNROLL(8)
      for (Index i = 0; i < count; ++i) to[i * width] = from[column * hop + i];
      for (Index i = count; i < hop; ++i) to[i * width] = 0;
    }
    for (Index n = 0, row = 0, column = 0; n < size_; n += 2, row += 2) {
      if (row == hop) row = 0, ++column;
      const float* even = &samples_[row * width + column];
      values_[tables_.fourier.places[n / 2]] = {load(even) * splat(tables_.window[n]),
                                                load(even + width) * splat(tables_.window[n + 1])};
    }
  }

  void transform_pairs() {
    for (Index length = 1; const Index radix : tables_.fourier.radices) {
      const auto pass = radix == 4 ? run_pass<4> : radix == 2 ? run_pass<2> : run_pass<5>;
      pass(std::span(values_.get(), size_ / 2), length, tables_.fourier.roots);
      length *= radix;
    }
  }

  /// Parts the transforms of the even and the odd samples, and joins them into two bins.
  void add_power(float weight) {
    const Index half = size_ / 2;
    const auto add = [&](Index bin, Complex twice) HWY_ATTR {
      const Vector power = hn::MulAdd(twice.real, twice.real, twice.imaginary * twice.imaginary);
      spectrum_[bin] = hn::MulAdd(power, splat(weight / 4), spectrum_[bin]);
    };
    for (Index bin = 0; 2 * bin <= half; ++bin) {
      const Complex& opposite = values_[bin == 0 ? 0 : half - bin];
      const Complex mirror{opposite.real, hn::Neg(opposite.imaginary)};
      const Complex even = values_[bin] + mirror;
      const Complex odd = times_minus_i(values_[bin] - mirror) * tables_.fourier.roots[bin];
      add(bin, even + odd);
      if (2 * bin < half) add(half - bin, even - odd);
    }
  }

  void write_bands(Index frames, float* output) const {
    const LogMel::Scale log = tables_.log;
    const Index bands = std::ssize(tables_.filters);
    for (const LogMel::Filter& filter : tables_.filters) {
      Vector sum = splat(log.offset);
      for (Index bin = filter.first_bin; const float weight : filter.weights)
        sum = hn::MulAdd(spectrum_[bin++], splat(weight), sum);
      const Vector level = hn::Log(Tag(), hn::Max(sum, splat(1e-30F))) * splat(log.scale);
      std::array<float, kLanes> levels{};
      store(hn::Clamp(level, splat(log.least), splat(log.most)), levels.data());
      for (Index frame = 0; frame < frames; ++frame) output[frame * bands] = levels[frame];
      ++output;
    }
  }

  const LogMel& tables_;
  Index size_;
  Index width_;
  Aligned<float> samples_;  // [hop][width_]
  Aligned<Complex> values_;
  Aligned<Vector> spectrum_;
};

void log_mel_simd(const LogMel& tables, std::span<const float* const> channels, std::span<float> output) {
  const Index bands = std::ssize(tables.filters);
  const Index frames = std::ssize(output) / bands;
  FrameBatch batch(tables);
  for (Index first = 0; first < frames; first += kLanes)
    batch.run(channels, first, std::min(kLanes, frames - first), &output[first * bands]);
}

}  // namespace sed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sed::kernels {

HWY_EXPORT(log_mel_simd);

void log_mel(const LogMel& tables, std::span<const float* const> channels, std::span<float> output) {
  HWY_DYNAMIC_DISPATCH(log_mel_simd)(tables, channels, output);
}

}  // namespace sed::kernels
#endif
