// Each kernel beside its plain definition. Nothing here needs LibTorch, so it also runs for Arm in an
// emulator.

#include "kernels/kernels.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "kernels/log_mel.h"
#include "support/instruction_sets.h"

namespace sed::test {
namespace {

using kernels::Activation;
using kernels::Arithmetic;
using kernels::Geometry;
using kernels::Index;
using kernels::PackedMatrix;
using Values = std::vector<float>;

Values normal(Index count, float spread = 1) {
  std::mt19937 generator(count);
  std::normal_distribution<float> draw(0, spread);
  Values values(count);
  std::ranges::generate(values, [&] { return draw(generator); });
  return values;
}

/// The largest difference, as a share of the largest expected value.
float error_of(std::span<const float> actual, std::span<const float> expected) {
  float error = 0;
  float largest = 1e-30F;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error = std::isnan(actual[i]) ? INFINITY : std::max(error, std::abs(actual[i] - expected[i]));
    largest = std::max(largest, std::abs(expected[i]));
  }
  return error / largest;
}

float tolerance_of(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::bits8 ? 0.025F : arithmetic == Arithmetic::bits16 ? 1e-3F : 1e-5F;
}

struct Convolution {
  Geometry g;
  Index columns;
  Index depth = g.kernel_frames * g.kernel_bands * g.channels;
  Values input = normal(g.batch * g.frames * g.bands * g.channels);
  Values weights = normal(columns * depth);
  Values bias = normal(columns);

  Index cells() const { return g.batch * g.out_frames() * g.out_bands(); }

  /// The `k`th value under the kernel at an output cell.
  float under(Index cell, Index k) const {
    const Index row = cell / g.out_bands();
    const Index run = g.kernel_bands * g.channels;
    const Index frame =
        row / g.out_frames() * g.frames + row % g.out_frames() * g.stride_frames + k / run * g.dilation;
    return input[(frame * g.bands + cell % g.out_bands() * g.stride_bands) * g.channels + k % run];
  }

  Values by_definition() const {
    Values output;
    for (Index i = 0; i < cells() * columns; ++i) {
      double sum = bias[i % columns];
      for (Index k = 0; k < depth; ++k) sum += 1.0 * under(i / columns, k) * weights[i % columns * depth + k];
      output.push_back(static_cast<float>(sum));
    }
    return output;
  }

  PackedMatrix packed(Arithmetic allowed) const {
    return {weights.data(), bias.data(), columns, depth, allowed};
  }

  Values by(const auto& kernel) const {
    Values output(cells() * columns);
    kernels::convolve(input.data(), g, kernel, Activation::none, output.data());
    return output;
  }
};

constexpr std::array kArithmetics{Arithmetic::floats, Arithmetic::bits16, Arithmetic::bits8};
constexpr Geometry kStrided{.batch = 2,
                            .frames = 11,
                            .bands = 17,
                            .channels = 12,
                            .kernel_frames = 3,
                            .kernel_bands = 3,
                            .stride_frames = 2,
                            .stride_bands = 2,
                            .dilation = 2};

TEST(Kernels, ConvolutionsEqualTheirDefinitionInEachArithmetic) {
  for (const Convolution& c : {Convolution{kStrided, 83}, Convolution{{.frames = 101, .channels = 36}, 17},
                               Convolution{{.frames = 2, .bands = 100, .channels = 32}, 32}}) {
    const Values expected = c.by_definition();
    on_every_instruction_set([&] {
      for (const Arithmetic allowed : kArithmetics) {
        const PackedMatrix matrix = c.packed(allowed);
        EXPECT_LE(matrix.arithmetic(), allowed);
        EXPECT_LT(error_of(c.by(matrix), expected), tolerance_of(matrix.arithmetic()));
      }
    });
  }
}

TEST(Kernels, BytesAreUsedWhereTheProcessorMultipliesThem) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment
  if (std::getenv("SED_TEST_NEEDS_BYTES") == nullptr && (hwy::SupportedTargets() & HWY_AVX3_DL) == 0)
    GTEST_SKIP() << "This processor is not known to have a dot product of bytes.";
  EXPECT_EQ((Convolution{kStrided, 32}.packed(Arithmetic::bits8).arithmetic()), Arithmetic::bits8);
}

TEST(Kernels, IntegersHoldAtAnyScaleAndNeverOverflow) {
  constexpr Index kRows = 40;
  constexpr Index kDepth = 1024;
  Convolution c{{.frames = kRows, .channels = kDepth}, 50};
  std::ranges::fill(c.bias, 0);
  for (Index i = 0; i < kRows * kDepth; ++i) c.input[i] *= std::pow(3.0F, i / kDepth - kRows / 2);
  // The largest sums, the largest single values, and nothing at all.
  for (Values* matrix : {&c.input, &c.weights}) {
    std::fill_n(matrix->begin(), 5 * kDepth, 0);
    std::fill_n(matrix->begin(), kDepth, 6);
    std::fill_n(matrix->begin() + kDepth, kDepth, -6);
    (*matrix)[3 * kDepth - 1] = 6;
    (*matrix)[4 * kDepth - 1] = -6;
  }
  const Values expected = c.by_definition();
  on_every_instruction_set([&] {
    for (const Arithmetic allowed : kArithmetics) {
      const Values actual = c.by(c.packed(allowed));
      for (Index row = 0; row < kRows; ++row) {
        const auto part = [&](const Values& all) {
          return std::span(all).subspan(row * c.columns, c.columns);
        };
        EXPECT_LT(error_of(part(actual), part(expected)), 4 * tolerance_of(allowed)) << "row " << row;
      }
    }
  });
}

TEST(Kernels, AnItemOfABatchIsTheSameToTheBitAlone) {
  const Convolution batch{kStrided, 48};
  Convolution first = batch;
  first.g.batch = 1;
  on_every_instruction_set([&] {
    for (const Arithmetic allowed : kArithmetics)
      EXPECT_EQ(error_of(batch.by(batch.packed(allowed)), first.by(first.packed(allowed))), 0);
  });
}

TEST(Kernels, WinogradsMethodEqualsTheDefinition) {
  const Convolution c{{.frames = 5, .bands = 10, .channels = 16, .kernel_frames = 3, .kernel_bands = 3}, 64};
  on_every_instruction_set([&] {
    const kernels::WinogradKernel kernel(c.weights.data(), c.bias.data(), c.columns, 3, c.g.channels);
    EXPECT_LT(error_of(c.by(kernel), c.by_definition()), 1e-5);
  });
}

TEST(Kernels, DepthwiseConvolutionsEqualTheirDefinition) {
  for (const Index channels : {32, 85}) {
    Geometry g = kStrided;
    g.channels = channels;
    const Convolution c{g, channels};
    Values expected;
    for (Index i = 0; i < c.cells() * channels; ++i) {
      float sum = c.bias[i % channels];
      for (Index k = i % channels; k < c.depth; k += channels) sum += c.under(i / channels, k) * c.weights[k];
      expected.push_back(std::max(0.0F, sum));
    }
    on_every_instruction_set([&] {
      Values actual(expected.size());
      kernels::convolve_depthwise(c.input.data(), g, c.weights.data(), c.bias.data(), Activation::relu,
                                  actual.data());
      EXPECT_LT(error_of(actual, expected), 1e-5);
    });
  }
}

TEST(Kernels, TheRecurrenceEqualsItsDefinition) {
  constexpr Index kSize = 32;
  constexpr Index kSteps = 9;
  const Values weights = normal(3 * kSize * kSize, 0.2);
  const Values projections = normal(kSteps * 3 * kSize);
  const Values start = normal(kSize, 0.3);
  Values expected;
  Values state = start;
  for (Index step = 0; step < kSteps; ++step) {
    const float* input = &projections[step * 3 * kSize];
    const auto share = [&](Index i) {
      return std::inner_product(state.begin(), state.end(), &weights[i * kSize], 0.0F);
    };
    const auto gate = [&](Index i) { return 1 / (1 + std::exp(-input[i] - share(i))); };
    for (Index i = 0; i < kSize; ++i) {
      const float candidate = std::tanh(input[2 * kSize + i] + gate(i) * share(2 * kSize + i));
      expected.push_back(std::lerp(candidate, state[i], gate(kSize + i)));
    }
    state.assign(expected.end() - kSize, expected.end());
  }
  on_every_instruction_set([&] {
    for (const Arithmetic allowed : {Arithmetic::floats, Arithmetic::bits16}) {
      Values actual(expected.size());
      const std::array items{projections.data()};
      kernels::run_gru({.steps = kSteps,
                        .projections = items,
                        .projection_step_stride = 3 * kSize,
                        .output = actual.data(),
                        .output_step_stride = kSize,
                        .start = start.data()},
                       PackedMatrix(weights.data(), nullptr, 3 * kSize, kSize, allowed));
      EXPECT_LT(error_of(actual, expected), tolerance_of(allowed));
    }
  });
}

TEST(Kernels, TheSpectrumEqualsFouriersSum) {
  constexpr Index kSize = 400;
  constexpr Index kHop = 160;
  constexpr Index kFrames = 19;
  const Values audio = normal(kSize + kFrames * kHop);
  const kernels::LogMel tables{.window = normal(kSize),
                               .hop = kHop,
                               .fourier = kernels::FourierPlan(kSize),
                               .magnitude = false,
                               .filters = {{0, {1}}, {7, {1}}, {100, {1}}, {200, {1}}},
                               .log = {.scale = 1, .offset = 1, .least = -100, .most = 100}};
  Values expected;
  for (Index frame = 0; frame < kFrames; ++frame) {
    for (const auto& filter : tables.filters) {
      std::complex<double> sum;
      for (Index n = 0; n < kSize; ++n) {
        const double angle = -2 * std::numbers::pi * static_cast<double>(n * filter.first_bin) / kSize;
        sum += 1.0 * audio[frame * kHop + n] * tables.window[n] * std::polar(1.0, angle);
      }
      expected.push_back(static_cast<float>(std::log1p(std::norm(sum))));
    }
  }
  on_every_instruction_set([&] {
    Values actual(expected.size());
    kernels::log_mel(tables, std::array{audio.data()}, actual);
    EXPECT_LT(error_of(actual, expected), 1e-5);
  });
}

}  // namespace
}  // namespace sed::test
