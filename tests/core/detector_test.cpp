#include <format>

#include "sed/detector.h"

#include "sed/names.h"
#include "support/files.h"
#include "support/models.h"
#include "support/seeded.h"
#include "training/mixing/effects.h"

namespace sed::test {
namespace {

constexpr const char* kVoice = "/usr/share/sounds/alsa/Front_Center.wav";

std::vector<Event> detect(const std::string& model, std::span<const float> audio, std::size_t piece) {
  Detector detector(Engine::open(model, "cpu"));
  std::vector<Event> events;
  for (std::size_t i = 0; i < audio.size(); i += piece)
    append(events, detector.push(audio.subspan(i, std::min(piece, audio.size() - i))));
  append(events, detector.drain());
  return events;
}

std::vector<std::string> described(const std::vector<Event>& events) {
  std::vector<std::string> lines;
  for (const Event& e : events)
    lines.push_back(
        std::format("{} {} {} {} {:.4f}", e.id, e.class_index, e.onset, e.offset.value_or(-1), e.score));
  return lines;
}

TEST(Detector, FindsOverlappingSoundsAtTheirTimes) {
  const std::vector<Event> events = detect(tone_model(), tones(5, {{kLow, 1, 2}, {kHigh, 1.5, 9}}), 1000);
  ASSERT_EQ(events.size(), 4U);
  EXPECT_NEAR(to_seconds(events[0].onset), 1, kToneTolerance);
  EXPECT_NEAR(to_seconds(events[3].onset), 1.5, kToneTolerance);
  EXPECT_EQ(events[3].offset, to_samples(5));
  EXPECT_EQ(events[3].reason, Reason::eos);
}

TEST(Detector, RestsInASteadyBackgroundAndReportsEachEdgeJustAsSoon) {
  std::vector<float> audio = tones(60, {{kLow, 20.3, 20.4}, {kHigh, 41.1, 43}});
  training::add_to(audio, noise("room", audio.size()), 1e-3);
  const auto engine = Engine::open(tone_model(), "cpu");
  const auto listen = [&](Samples rest) {
    constexpr std::size_t kPiece = 320;
    Detector detector(engine, {.rest = rest});
    std::vector<std::string> lines;
    const std::int64_t before = engine->stats().hops;
    for (std::size_t i = 0; i < audio.size(); i += kPiece) {
      for (const std::string& line : described(detector.push(std::span(audio).subspan(i, kPiece))))
        lines.push_back(std::format("{} at {}", line, i));
    }
    return std::pair(lines, engine->stats().hops - before);
  };
  const auto [plain, all_hops] = listen(0);
  const auto [rested, passes] = listen(to_samples(0.8));
  ASSERT_EQ(plain.size(), 4U);
  EXPECT_EQ(rested, plain);
  EXPECT_LT(passes, all_hops / 2);
}

TEST(Detector, BridgesAShortPauseWhereItsEndIsInSightAndNeverMovesAnEdge) {
  const Scratch scratch;
  fs::copy(tone_model(), scratch.path());
  scratch.write("model.toml", "bridge = 0.6\n" + read_file(scratch / "model.toml"));
  // The first pause lies across the end of the first hop, and the second is too long.
  const std::vector<float> audio = tones(20, {{kLow, 7, 8.8}, {kLow, 9.2, 11}, {kLow, 12, 13}});
  const auto events_of = [&](const std::string& model, const Schedule& schedule) {
    Detector detector(Engine::open(model, "cpu"), schedule);
    std::vector<Event> events = detector.push(audio);
    append(events, detector.drain());
    return events;
  };
  const Schedule files{.hop = to_samples(8), .lookahead = to_samples(1)};
  const std::vector<Event> plain = events_of(tone_model(), files);
  const std::vector<Event> bridged = events_of(scratch.path(), files);
  ASSERT_EQ(plain.size(), 6U);
  ASSERT_EQ(bridged.size(), 4U);
  EXPECT_EQ(bridged[1].onset, plain[1].onset);
  EXPECT_EQ(bridged[1].offset, plain[3].offset);
  EXPECT_EQ(bridged[3].onset, plain[5].onset);
  EXPECT_EQ(bridged[3].offset, plain[5].offset);
  EXPECT_EQ(events_of(scratch.path(), {}).size(), 6U);
}

TEST(Detector, GivesTheSameEventsForBuffersOfOneSampleAPrimeAndAll) {
  std::vector<float> audio;
  for (const char* file : {kVoice, "/usr/share/sounds/freedesktop/stereo/phone-incoming-call.oga", kVoice}) {
    append(audio, training::read_audio(file));
    append(audio, std::vector<float>(to_samples(9)));
  }
  const auto whole = described(detect("default", audio, audio.size()));
  ASSERT_GE(whole.size(), 6U);
  EXPECT_EQ(described(detect("default", audio, 1)), whole);
  EXPECT_EQ(described(detect("default", audio, 1009)), whole);
}

TEST(Detector, AQuickClassDoesNotWaitForASlowOne) {
  Detector detector(Engine::open(tone_model(), "cpu"));
  const std::vector<Event> early = detector.push(tones(1.3, {{kLow, 1, 9}, {kHigh, 1, 9}}));
  ASSERT_EQ(early.size(), 1U);
  EXPECT_EQ(detector.label(early[0]), "Low");
}

/// The ended events of one class.
std::vector<Event> heard_by_default(const std::vector<float>& audio, const std::string& label) {
  const std::size_t wanted = index_of("label", label, Engine::open("default", "cpu")->model().classes.labels);
  std::vector<Event> events = detect("default", audio, 16'000);
  std::erase_if(events, [&](const Event& event) { return !event.offset || event.class_index != wanted; });
  return events;
}

class RealRecordings : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(shared_folder() / "corpus")) GTEST_SKIP() << "The corpus is not at hand.";
  }
  static std::vector<float> clip(const char* name) {
    return training::read_audio(shared_folder() / "corpus" / name);
  }
};

TEST_F(RealRecordings, AVacuumCleanerThatRunsForTenMinutesIsOneEvent) {
  const std::vector<float> loop = clip("esc50/2-106072-A-36.opus");
  std::vector<float> audio;
  while (std::ssize(audio) < to_samples(600)) append(audio, loop);
  const std::vector<Event> events = heard_by_default(audio, "Vacuum_cleaner");
  ASSERT_EQ(events.size(), 1U);
  EXPECT_GT(events[0].offset.value_or(0) - events[0].onset, to_samples(595));
}

TEST_F(RealRecordings, ABarkUnderSpeechGivesBoth) {
  std::vector<float> audio = clip("librispeech-sample/1069-133699-0000.opus");
  const std::vector<float> bark = clip("animal-sounds/dog_9.opus");
  const auto gain = static_cast<float>(training::rms(audio) / training::rms(bark));
  for (std::size_t i = 0; i < bark.size(); ++i) audio[to_samples(4) + i] += gain * bark[i];
  const std::vector<Event> barks = heard_by_default(audio, "Dog");
  ASSERT_THAT(barks, Not(IsEmpty()));
  const Samples onset = barks[0].onset;
  EXPECT_NEAR(to_seconds(onset), 4.9, 1);
  EXPECT_TRUE(std::ranges::any_of(heard_by_default(audio, "Speech"), [&](const Event& speech) {
    return speech.onset <= onset && speech.offset > onset;
  }));
}

TEST_F(RealRecordings, StreamedYamnetHearsAReaderAsSpeechThroughout) {
  Detector detector(Engine::open("audioset", "cpu"));
  std::vector<Event> events = detector.push(clip("librispeech-sample/1069-133699-0000.opus"));
  append(events, detector.drain());
  Samples spoken = 0;
  for (const Event& event : events) {
    EXPECT_NE(detector.label(event), "Music");
    if (event.offset && detector.label(event) == "Speech") spoken += *event.offset - event.onset;
  }
  EXPECT_GT(spoken, to_samples(8));
}

TEST(DefaultModel, HearsNothingInSilenceOffsetHumOrFaintNoise) {
  const Samples length = to_samples(rounds(20));
  std::vector<float> faint = noise("faint", length);
  for (float& sample : faint) sample *= 5.5e-4F;  // -70 dBFS
  const auto hum = [&](double hz) { return tones(to_seconds(length), {{hz, -1, 1e6}, {3 * hz, -1, 1e6}}); };
  for (const std::string model : {"default", "small"}) {
    for (const auto& audio :
         {std::vector<float>(length), std::vector(length, 0.5F), hum(50), hum(60), faint}) {
      EXPECT_THAT(described(detect(model, audio, 16'000)), IsEmpty()) << model;
    }
  }
}

}  // namespace
}  // namespace sed::test
