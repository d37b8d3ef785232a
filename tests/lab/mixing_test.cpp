#include <format>

#include "lab/sounds.h"
#include "training/data/dataset.h"
#include "training/mixing/effects.h"
#include "training/mixing/microphone.h"

namespace sed::test {
namespace {

class Mixing : public WithClips {
 protected:
  /// One sound at most, far above its background.
  training::Mixer mixer_of(const std::string& label, const training::MixSettings::Class& kind,
                           double variety) const {
    return {std::make_shared<training::ClipLibrary>(scratch_ / "clips", std::vector{label},
                                                    training::ClipLibrary::Split::train),
            {.classes = {kind}, .most_targets = 1, .most_others = 0, .snr = {60, 60}, .variety = variety}};
  }
};

TEST_F(Mixing, ScenesHaveTheirSoundsAtTheLabelledTimes) {
  const training::Mixer mixer = mixer_of("Hum", {}, 0);
  int checked = 0;
  for (int i = 0; i < 30; ++i) {
    const training::Example scene = mixer.example(0, i, to_samples(3));
    if (scene.events[0].empty() || scene.events[0][0].length() < 0.3) continue;
    const metrics::Spans loud = training::find_activity(scene.audio, {}).spans;
    EXPECT_NEAR(metrics::overlap(scene.events[0][0], loud), scene.events[0][0].length(), 0.02);
    checked +=
        static_cast<int>(loud.size() == 1 && std::abs(loud[0].length() - scene.events[0][0].length()) < 0.03);
  }
  EXPECT_GT(checked, 5);
}

TEST_F(Mixing, HeldOutGroupsAreNeverTrainedOn) {
  using Split = training::ClipLibrary::Split;
  for (int i = 0; i < 4; ++i)
    training::write_wav(scratch_ / std::format("clips/Rare/{}.wav", i), tones(1, {{900, 0, 1}}));
  const training::ClipLibrary train(scratch_ / "clips", {"Hum", "Rare"}, Split::train);
  const training::ClipLibrary held_out(scratch_ / "clips", {"Hum", "Rare"}, Split::held_out);
  ASSERT_EQ(held_out.targets[0].size(), 1U);
  EXPECT_EQ(train.targets[0].size(), 9U);
  for (const auto& group : train.targets[0]) EXPECT_NE(group[0].path, held_out.targets[0][0][0].path);
  EXPECT_THAT(held_out.targets[1], IsEmpty());
}

TEST_F(Mixing, ReadsAnyRateAndAPairOfOppositePolarity) {
  training::write_wav(scratch_ / "mono.wav", tones(9, {{kLow, 7, 8}}));
  ASSERT_THAT(run("gst-launch-1.0 -q filesrc location=mono.wav ! wavparse ! audioresample ! audioconvert "
                  "mix-matrix='<<(float)1>, <(float)-1>>'"
                  " ! audio/x-raw,rate=44100,channels=2 ! wavenc ! filesink location=pair.wav",
                  scratch_.path()),
              Succeeds());
  const training::Audio audio = training::read_audio(scratch_ / "pair.wav", to_samples(1), to_samples(20));
  EXPECT_NEAR(to_seconds(std::ssize(audio)), 8, 0.001);
  const training::Activity activity = training::find_activity(audio, {});
  ASSERT_EQ(activity.spans.size(), 1U);
  EXPECT_NEAR(activity.spans[0].onset, 6, 0.02);
  EXPECT_NEAR(activity.level, 0.07, 0.002);
}

TEST_F(Mixing, ARecordingsOwnNoiseIsNotTaughtAsTheSound) {
  training::Audio noisy = tones(3, {{kLow, 1, 1.5}});
  const training::Audio hiss = noise("hiss", std::ssize(noisy));
  const auto gain = static_cast<float>(0.007 / training::rms(hiss));  // 20 dB below the tone
  std::ranges::transform(noisy, hiss, noisy.begin(), [&](float a, float b) { return a + gain * b; });
  training::write_wav(scratch_ / "clips/Noisy/0.wav", noisy);
  const training::Mixer mixer = mixer_of("Noisy", {}, 0);
  int whole = 0;
  for (int i = 0; i < 30; ++i) {
    const training::Example scene = mixer.example(0, i, to_samples(5));
    for (const metrics::Span& event : scene.events[0]) {
      EXPECT_LT(event.length(), 0.55);
      whole += static_cast<int>(event.length() > 0.48 && scene.unsure[0].at(0).length() > 1.4);
    }
  }
  EXPECT_GT(whole, 3);
}

TEST(NarrowBand, KeepsLowTonesAndRemovesHighOnes) {
  training::Random random(0, "test", 0);
  for (int i = 0; i < 20; ++i) {
    training::Audio low = tones(1, {{1000, 0, 1}});
    training::Audio high = tones(1, {{kHigh, 0, 1}});
    const double level = training::rms(low);
    training::narrow_band(low, true, random);
    training::narrow_band(high, false, random);
    EXPECT_NEAR(training::rms(low) / level, 1, 0.02);
    EXPECT_LT(training::rms(high) / level, 0.01);
  }
}

TEST_F(Mixing, ANamedFolderIsHeldOutWhole) {
  using Split = training::ClipLibrary::Split;
  EXPECT_THAT(training::ClipLibrary(scratch_ / "clips", {"Hum"}, Split::train, {"_other", "Whistle"}).others,
              IsEmpty());
  EXPECT_EQ(training::ClipLibrary(scratch_ / "clips", {"Hum"}, Split::held_out, {"_other", "Whistle"})
                .others.size(),
            20U);
}

TEST_F(Mixing, ARealSceneLeavesItsClassesUnsure) {
  scratch_.write("clips/clips.tsv",
                 "filename\tkind\tevent_labels\nHum/0.wav\tclip\tHum\nWhistle/0.wav\tscene\tHum\n");
  const training::Mixer mixer = mixer_of("Hum", {}, 0);
  int doubtful = 0;
  for (int i = 0; i < 60; ++i) {
    const training::Example scene = mixer.example(0, i, to_samples(2));
    doubtful += static_cast<int>(scene.events[0].empty() && metrics::overlap({0, 2}, scene.unsure[0]) == 2);
  }
  EXPECT_GT(doubtful, 2);
}

TEST(Synthesis, ASmokeAlarmOftenSoundsTheStandardsThreePulses) {
  int standard = 0;
  for (int i = 0; i < 40; ++i) {
    training::Random random(0, "test", i);
    const training::Audio audio = training::synthesiser_named("smoke-alarm")(random);
    const metrics::Spans pulses = training::find_activity(audio, {.gap = 0.05}).spans;
    standard += static_cast<int>(pulses.size() > 3 && std::abs(pulses[2].onset - 2) < 0.35 &&
                                 pulses[3].onset - pulses[2].offset > 1);
  }
  EXPECT_GT(standard, 15);
  EXPECT_LT(standard, 35);
}

TEST(Synthesis, EverySoundIsHeardAndFinite) {
  for (const char* name : {"smoke-alarm", "fire-sounder", "beeps", "ringer", "chime", "tune"}) {
    for (int i = 0; i < 20; ++i) {
      training::Random random(0, name, i);
      EXPECT_THAT(training::peak(training::synthesiser_named(name)(random)),
                  testing::AllOf(testing::Gt(0.05), testing::Lt(200)))
          << name << i;
    }
  }
}

TEST(Microphones, RangeFromFaintToOverdrivenAndKnowTheirBand) {
  std::vector<double> gains;
  int narrow = 0;
  for (int i = 0; i < 100; ++i) {
    training::Random random(0, "test", i);
    const training::Microphone microphone(random);
    narrow += static_cast<int>(microphone.carries(tones(0.2, {{7000, 0, 0.2}})) < 0.1);
    training::Audio audio = tones(0.2, {{1000, 0, 0.2}});
    training::amplify(audio, 1 / training::peak(audio));
    gains.push_back(microphone.record(audio));
    EXPECT_LE(training::peak(audio), 1);
  }
  EXPECT_NEAR(narrow, 42, 15);
  EXPECT_LT(std::ranges::min(gains), training::from_decibels(-55));
  EXPECT_GT(std::ranges::max(gains), training::from_decibels(12));
}

TEST_F(Mixing, APauseDoesNotEndAnEvent) {
  training::write_wav(scratch_ / "clips/Long/0.wav", tones(3, {{kLow, 0, 3}}));
  const auto paused_events = [&](double pause) {
    const training::Mixer mixer = mixer_of("Long", {.pause = pause}, 0.01);
    int count = 0;
    for (int i = 0; i < 60; ++i) {
      const training::Example scene = mixer.example(0, i, to_samples(5));
      EXPECT_LE(scene.events[0].size(), 1U);
      const metrics::Spans loud = training::find_activity(scene.clean, {}).spans;
      for (const metrics::Span& event : scene.events[0])
        count += static_cast<int>(metrics::overlap(event, loud) < event.length() - 0.2);
    }
    return count;
  };
  EXPECT_EQ(paused_events(0), 0);
  EXPECT_GT(paused_events(1), 5);
}

TEST_F(Mixing, ASoundBelowTheFaintestIsAbsentAndNotUnsure) {
  const training::Mixer all = mixer_of("Hum", {}, 0.01);
  const training::Mixer loud = mixer_of("Hum", {.faintest = -30}, 0.01);
  int kept = 0;
  int dropped = 0;
  for (int i = 0; i < 100; ++i) {
    const training::Example scene = all.example(0, i, to_samples(3));
    if (scene.events[0].empty()) continue;
    const auto [least, most] = std::ranges::minmax(scene.audio);
    const double level = 20 * std::log10((most - least) / std::sqrt(8.0));  // of a sine
    const training::Example judged = loud.example(0, i, to_samples(3));
    if (std::abs(level + 30) < 6) continue;
    EXPECT_EQ(judged.events[0].empty(), level < -30) << level;
    EXPECT_EQ(judged.unsure[0].empty(), level < -30) << level;
    ++(level < -30 ? dropped : kept);
  }
  EXPECT_GT(std::min(kept, dropped), 5);
}

}  // namespace
}  // namespace sed::test
