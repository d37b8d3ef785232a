#include <cstring>

#include "model/safetensors.h"
#include "support/files.h"
#include "support/instruction_sets.h"
#include "support/seeded.h"

namespace sed::test {
namespace {

const FrontEnds& both() {
  static const FrontEnds kBoth{&FrontEnd::named("f64"), &FrontEnd::named("f128")};
  return kBoth;
}

std::vector<float> f64_of(const std::vector<float>& samples, int channels, int channel = -1) {
  MelSpectrogram spectrogram({{both()[0]}, channels, channel});
  return spectrogram.push(samples).frames[0];
}

std::vector<float> interleave(const std::vector<float>& audio, float left, float right) {
  std::vector<float> pair;
  for (const float sample : audio) pair.insert(pair.end(), {left * sample, right * sample});
  return pair;
}

TEST(FrontEnds, MatchNumPy) {
  const Arrays reference = read_safetensors(fixture("front_ends.safetensors"));
  ASSERT_EQ(reference.arrays.size(), 4U);
  for (const auto& [name, array] : reference.arrays) {
    std::vector<float> expected(array.bytes.size() / sizeof(float));
    std::memcpy(expected.data(), array.bytes.data(), array.bytes.size());
    const float tolerance = name.starts_with('f') ? 2e-3F : 2e-4F;  // the first two are in decibels
    const FrontEnds front_end{&FrontEnd::named(name)};
    on_every_instruction_set([&] {
      EXPECT_THAT(features_of(seeded_audio(4321), front_end).frames[0],
                  Pointwise(FloatNear(tolerance), expected))
          << front_end[0]->name;
    });
  }
}

TEST(MelSpectrogram, GivesTheSameFramesHoweverTheAudioIsCut) {
  for (const Samples length : {1, 2, 159, 160, 700, 1024, 1025, 3840, 20'011}) {
    const std::vector<float> audio = seeded_audio(length);
    const Features whole = features_of(audio, both());
    ASSERT_EQ(std::ssize(whole.frames[1]), units_covering(length, 256) * 128);
    for (const Samples block : {1, 3840}) {
      MelSpectrogram spectrogram({.front_ends = both(), .block = block});
      Features cut;
      in_random_pieces(audio, 1, 500, block, [&](auto piece) { append(cut, spectrogram.push(piece)); });
      append(cut, spectrogram.drain());
      EXPECT_EQ(cut.end, length);
      EXPECT_EQ(cut.frames, whole.frames) << length;
    }
  }
}

TEST(MelSpectrogram, HearsAStereoPairOfOppositePolarity) {
  const std::vector<float> audio = seeded_audio(4000);
  EXPECT_THAT(f64_of(interleave(audio, 1, -1), 2), Pointwise(FloatNear(1e-3), f64_of(audio, 1)));
}

TEST(MelSpectrogram, ListensToOneChannelIfAsked) {
  const std::vector<float> audio = seeded_audio(4000);
  EXPECT_EQ(f64_of(interleave(audio, 0, 1), 2, 1), f64_of(audio, 1));
  EXPECT_THAT(f64_of(interleave(audio, 0, 1), 2, 0), testing::Each(-100));
  EXPECT_THAT(error_of([&] { f64_of(audio, 2, 2); }), HasSubstr("no channel 2"));
}

TEST(MelSpectrogram, ReadsInvalidSamplesAsZero) {
  std::vector<float> clean = seeded_audio(4000);
  std::vector<float> broken = clean;
  clean[500] = clean[900] = 0;
  broken[500] = std::numeric_limits<float>::quiet_NaN();
  broken[900] = -std::numeric_limits<float>::infinity();
  EXPECT_EQ(f64_of(broken, 1), f64_of(clean, 1));
  EXPECT_THAT(f64_of(std::vector(4000, 3e38F), 1), testing::Each(testing::Le(200)));
}

TEST(MelSpectrogram, MeasuresTheLevel) {
  MelSpectrogram spectrogram({both()});
  spectrogram.push(tones(1, {{kLow, -1, 2}}));
  EXPECT_NEAR(spectrogram.level(), -23.0, 0.1);
}

TEST(MelSpectrogram, TheLevelIsThatOfTheLoudestChannelWithoutItsOffset) {
  MelSpectrogram spectrogram({.front_ends = both(), .channels = 2});
  std::vector<float> samples;
  for (const float sample : tones(1, {{kLow, -1, 2}})) append(samples, {0.5F, 0.05F + sample / 100});
  const std::vector<float> levels = spectrogram.push(samples).levels;
  ASSERT_GT(levels.size(), 40U);
  EXPECT_THAT(std::span(levels).subspan(1), testing::Each(FloatNear(-63, 0.1)));
  EXPECT_NEAR(spectrogram.level(), -63, 0.1);
}

}  // namespace
}  // namespace sed::test
