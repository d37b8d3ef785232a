// How a model's members, each with its own labels and weights, make its scores.

#include <format>

#include "engine/combine.h"
#include "metrics/annotations.h"
#include "model/safetensors.h"
#include "sed/detector.h"
#include "support/files.h"
#include "support/models.h"
#include "support/seeded.h"
#include "training/data/audio_file.h"
#include "training/evaluation.h"

namespace sed::test {
namespace {

TEST(Combine, InterpolatesWeighsEachClassAndThenBridges) {
  const ScoreLayout layout{{.labels = {"a", "b"}, .bridges = {100, 0}}, 100, {0, 0}};
  const std::vector<Share> shares{{100, {0, 1}, {1, 1}}, {100, {0}, {1}}, {200, {1}, {3}}};
  // Neither of the first two has a dip of one frame in "a", but their mean has.
  const std::vector<MemberFrames> members{
      {0, {1, 0.4, 0, 0.4, 0, 0.4, 0, 0.4}}, {0, {0, 0, 1, 0}}, {0, {0, 0.8}}};
  EXPECT_THAT(combine(layout, shares, members, 0, 4),
              Pointwise(FloatNear(1e-6), std::vector<float>{0.5, 0.5, 0.5, 0, 0.1, 0.25, 0.55, 0.7}));
}

TEST(Combine, WhatIsTunedIsWhatRuns) {
  const Scratch scratch;
  const fs::path model =
      write_seeded_model(scratch / "model", {"crnn-small", "stream-crnn"}, "bridge = 0.5\n");
  training::write_wav(scratch / "a.wav", seeded_audio(to_samples(3)));
  const metrics::Truth truth{{"c0"}, {{"a.wav", 3}}};
  const training::RecordedClips recorded(Engine::open(model, "cpu"), {}, truth, scratch.path());
  Manifest manifest = Manifest::load(model);
  const metrics::Track before = recorded.tracks(manifest)[0];
  manifest.members[0].weight = 8;
  manifest.members[1].weights["c3"] = 0;
  manifest.save(model);
  const metrics::Track run = training::score_clips(Engine::open(model, "cpu"), {}, truth, scratch.path())[0];
  EXPECT_EQ(recorded.tracks(manifest)[0].scores, run.scores);
  EXPECT_NE(before.scores, run.scores);
}

/// The tone model, with a class that a head scores from the tone model's trunk.
class Head : public testing::Test {
 protected:
  Head() {
    fs::copy(tone_model(), scratch_.path());
    Manifest manifest = Manifest::load(scratch_.path());
    manifest.members[0].labels = manifest.classes.labels;
    manifest.members.push_back({.name = "mine",
                                .architecture = "head",
                                .options = Table::parse("before = 0\nafter = 0", "test"),
                                .labels = {"Hum"},
                                .trunks = {"tones"}});
    manifest.save(scratch_.path());
    std::string text = read_file(scratch_ / "model.toml");
    scratch_.write("model.toml", text.insert(text.find("\n]\n"), "\n\"Hum\""));
    const std::array<float, 3> values{20, 0, -3};
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), sizeof values);
    write_safetensors(scratch_ / "mine.safetensors",
                      {{{"weight", {ElementType::f32, {1, 2}, bytes.substr(0, 8)}},
                        {"bias", {ElementType::f32, {1}, bytes.substr(8)}}}});
  }

  Scratch scratch_;
};

TEST_F(Head, HearsThroughAnotherMembersTrunkWhichRunsOnce) {
  const std::vector<float> audio = tones(14, {{kLow, 11, 12}});
  const auto listen = [&](const std::string& model, const Schedule& schedule, std::vector<Event>& events) {
    const auto engine = Engine::open(model, "cpu");
    const std::int64_t before = engine->stats().multiply_adds;
    Detector detector(engine, schedule);
    events = detector.push(audio);
    append(events, detector.drain());
    std::erase_if(events, [](const Event& event) { return !event.offset || event.label != "Hum"; });
    return engine->stats().multiply_adds - before;
  };
  for (const Schedule& schedule : {Schedule(), Schedule{.hop = to_samples(8)}}) {
    std::vector<Event> events;
    const std::int64_t alone = listen(tone_model(), schedule, events);
    EXPECT_LT(listen(scratch_.path(), schedule, events), alone + alone / 20);
    ASSERT_EQ(events.size(), 1U);
    EXPECT_NEAR(to_seconds(events[0].onset), 11, kToneTolerance);
    EXPECT_NEAR(to_seconds(*events[0].offset), 12, 2 * kToneTolerance);
  }
  EXPECT_THAT(Manifest::load(scratch_.path()).classes.alerts, ElementsAre(false, false, true));
}

TEST_F(Head, AClassThatNoMemberScoresIsRefused) {
  Manifest manifest = Manifest::load(scratch_.path());
  manifest.members[0].weights["Low"] = 0;
  manifest.save(scratch_.path());
  EXPECT_THAT(error_of([&] { Manifest::load(scratch_.path()); }), HasSubstr("weight for Low is above 0"));
}

// The fixtures are as the first release shipped them, with the scores that it gave. They must never be
// remade.
TEST(Format1, AModelGivesTheScoresThatItAlwaysGave) {
  const auto engine = Engine::open(fixture("format-1/small"), "cpu");
  const Classes& classes = engine->model().classes;
  Ensemble ensemble(engine, Schedule::for_files(engine->model()));
  Scores rows = ensemble.push(features_of(seeded_audio(to_samples(2)), engine->model().front_ends));
  append(rows, ensemble.drain());
  const metrics::Track now = metrics::Track::of(rows, ensemble.layout()).filtered(classes.medians);
  const metrics::Track then = metrics::Track::read(fixture("format-1/small-scores.tsv"), classes.labels);
  ASSERT_EQ(now.scores.size(), 10U);
  for (std::size_t c = 0; c < 10; ++c)
    EXPECT_THAT(now.scores[c], Pointwise(testing::DoubleNear(3e-3), then.scores[c])) << classes.labels[c];
  EXPECT_THAT(classes.holds, testing::Each(0));
  EXPECT_THAT(classes.min_durations, testing::Each(0));
}

TEST(Format1, AManifestKeepsAllThatItSaysWhenItIsSavedAgain) {
  const Scratch scratch;
  const Manifest old = Manifest::load(fixture("format-1/tag"));
  old.save(scratch.path());
  const auto described = [](const Manifest& m) {
    const Classes& c = m.classes;
    std::string text =
        std::format("{} {} {} {} {} {}", m.hop, c.labels, c.lookaheads, c.medians, c.thresholds, c.bridges);
    for (const MemberSpec& s : m.members)
      text += std::format("{} {} {} {} {} {}", s.name, s.architecture, s.options.str(), s.weight, s.backbone,
                          s.integers);
    for (const Backbone& b : m.backbones) text += b.name + b.file + b.url + b.revision + b.sha256;
    return text;
  };
  ASSERT_EQ(old.backbones.size(), 1U);
  EXPECT_EQ(described(Manifest::load(scratch.path())), described(old));
}

}  // namespace
}  // namespace sed::test
