// How a model's members, each with its own labels and weights, make its scores.

#include <format>
#include <numeric>
#include <ranges>

#include "engine/combine.h"
#include "metrics/annotations.h"
#include "model/matrix.h"
#include "sed/detector.h"
#include "support/files.h"
#include "support/models.h"
#include "support/seeded.h"
#include "training/data/audio_file.h"
#include "training/evaluation.h"
#include "training/teaching/trunks.h"

namespace sed::test {
namespace {

Scores combine(const ScoreLayout& layout, std::span<const Share> shares,
               std::span<const MemberFrames> members, std::int64_t frames) {
  Scores rows;
  append_rows(layout, shares, members, {.end = frames, .frames = frames}, rows);
  return rows;
}

TEST(Combine, InterpolatesWeighsEachClassAndThenBridges) {
  const ScoreLayout layout{{.labels = {"a", "b"}, .bridges = {100, 0}}, 100, {0, 0}};
  const std::vector<Share> shares{{100, {0, 1}, {1, 1}}, {100, {0}, {1}}, {200, {1}, {3}}};
  // Neither of the first two has a dip of one frame in "a", but their mean has.
  const std::vector<MemberFrames> members{
      {0, {1, 0.4, 0, 0.4, 0, 0.4, 0, 0.4}}, {0, {0, 0, 1, 0}}, {0, {0, 0.8}}};
  EXPECT_THAT(combine(layout, shares, members, 4),
              Pointwise(FloatNear(1e-6), std::vector<float>{0.5, 0.1, 0.5, 0.25, 0.5, 0.55, 0, 0.7}));
}

TEST(Combine, OtherMembersRaiseAndVetoTheMeanInOrder) {
  const ScoreLayout layout{{.labels = {"a", "taught"}, .bridges = {0, 0}}, 100, {0, 0}};
  const std::vector<Share> shares{
      {100, {0, 1}, {1, 1}, Combining::max}, {100, {0}, {1}, Combining::veto}, {100, {0}, {3}}};
  const std::vector<MemberFrames> members{{0, {0.2, 0.1, 0.8, 0.9}}, {0, {0, 0.75}}, {0, {0.6, 0.4}}};
  EXPECT_THAT(combine(layout, shares, members, 2),
              Pointwise(FloatNear(1e-6), std::vector<float>{0.6, 0.1, 0.2, 0.9}));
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
                                .options = Table::parse("span = 0\nreach = 0", "test"),
                                .labels = {"Hum"},
                                .trunks = {"tones"}});
    manifest.save(scratch_.path());
    std::string text = read_file(scratch_ / "model.toml");
    scratch_.write("model.toml", text.insert(text.find("\n]\n"), "\n\"Hum\""));
    write_matrices(scratch_ / "mine.safetensors",
                   {{"whitening", {3, {1, 0, 0, 0, 1, 0, 0, 0, 0.2}}}, {"weight:Hum", {4, {20, 0, 0, -12}}}});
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

TEST_F(Head, WeightsOfAnotherShapeAreRefused) {
  write_matrices(scratch_ / "mine.safetensors", {{"whitening", {2, {1, 0}}}, {"weight:Hum", {2, {1, 0}}}});
  EXPECT_THAT(error_of([&] { Engine::open(scratch_.path(), "cpu"); }),
              HasSubstr("whitening must have rows of 3"));
}

TEST_F(Head, AClassThatNoMemberScoresIsRefused) {
  Manifest manifest = Manifest::load(scratch_.path());
  manifest.members[0].weights["Low"] = 0;
  manifest.save(scratch_.path());
  EXPECT_THAT(error_of([&] { Manifest::load(scratch_.path()); }), HasSubstr("weight for Low is above 0"));
}

Matrix seeded_matrix(const std::string& name, std::int64_t rows, std::int64_t width) {
  return {width, noise(name, rows * width)};
}

/// The logit of a row that ends with a bias.
double logit_of(std::span<const float> row, const std::vector<double>& input) {
  return std::inner_product(input.begin(), input.end(), row.begin(), double{row.back()});
}

/// A head's definition, on a whole stream's roots of embeddings.
std::vector<double> plain_head(const Matrix& roots, const Matrices& weights, std::int64_t span,
                               std::int64_t reach) {
  const auto sigmoid = [](double logit) { return 1 / (1 + std::exp(-logit)); };
  std::vector<double> windows;
  for (std::int64_t end = 1; end <= roots.rows(); ++end) {
    const std::int64_t count = std::min(span, end);
    std::vector<double> window(roots.width);
    for (std::int64_t i = 0; i < roots.width; ++i) {
      for (std::int64_t frame = end - count; frame < end; ++frame)
        window[i] += roots[frame][i] * roots[frame][i];
      window[i] = std::sqrt(window[i] / static_cast<double>(count));
    }
    const Matrix& whitening = weights.at("whitening");
    std::vector<double> summary;
    for (std::int64_t row = 0; row < whitening.rows(); ++row)
      summary.push_back(logit_of(whitening[row], window));
    const double length = std::sqrt(std::inner_product(summary.begin(), summary.end(), summary.begin(), 0.0));
    for (double& value : summary) value /= length;
    const Matrix& rows = weights.at("weight:c0");
    windows.push_back(sigmoid(std::max(logit_of(rows[0], summary), logit_of(rows[1], summary))));
  }
  std::vector<double> scores;
  for (std::int64_t frame = 0; frame < roots.rows(); ++frame) {
    const double gate =
        sigmoid(logit_of(weights.at("gate:c0")[0], {roots[frame].begin(), roots[frame].end()}));
    scores.push_back(gate *
                     std::ranges::max(windows | std::views::drop(frame) | std::views::take(reach + 1)));
  }
  return scores;
}

TEST(Taught, AHeadAgreesWithItsDefinitionAtAnyHop) {
  const Scratch scratch;
  Manifest manifest = Manifest::load(write_seeded_model(scratch.path(), {"stream-crnn"}));
  manifest.members[0].weight = 0;
  manifest.members.push_back({.name = "head",
                              .architecture = "head",
                              .options = Table::parse("span = 0.4\nreach = 0.24", "test"),
                              .trunks = {"m0"}});
  manifest.save(scratch.path());
  const std::vector<float> audio = seeded_audio(to_samples(12));
  const Matrix roots = training::Trunks(scratch.path(), {}).embed(audio).instants(0);
  Matrices weights{{"whitening", seeded_matrix("whitening", 6, roots.width + 1)},
                   {"gate:c0", seeded_matrix("gate", 1, roots.width + 1)}};
  for (float& value : weights["gate:c0"].values) value /= 8;
  for (const std::string& label : manifest.classes.labels)
    weights[name_for("weight", label)] = seeded_matrix(label, 2, 7);
  write_matrices(scratch / "head.safetensors", weights);
  const std::vector<double> own = plain_head(roots, weights, 5, 3);
  std::vector<double> plain{own.front()};  // on the network's frames, which are half as long
  for (const auto [a, b] : std::views::pairwise(own))
    plain.append_range(std::array{(3 * a + b) / 4, (a + 3 * b) / 4});
  plain.push_back(own.back());
  ASSERT_GT(std::ranges::max(plain) - std::ranges::min(plain), 0.01);

  const auto engine = Engine::open(scratch.path(), "cpu");
  for (const double hop : {0.1, 0.32, 8.0}) {
    Ensemble ensemble(engine, {.hop = to_samples(hop), .lookahead = to_samples(0.4)});
    Scores rows = ensemble.push(features_of(audio, engine->model().front_ends));
    append(rows, ensemble.drain());
    const auto scores = metrics::Track::of(rows, ensemble.layout()).scores[0];
    EXPECT_THAT(scores, Pointwise(testing::DoubleNear(1e-3), plain)) << hop;
  }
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
