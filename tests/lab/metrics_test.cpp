#include "metrics/report.h"
#include "metrics/tuning.h"
#include "support/seeded.h"
#include "support/shell.h"

namespace sed::test {
namespace {

using metrics::Spans;
using metrics::Truth;

TEST(Psds, AgreesWithSedScoresEvalOnRandomCases) {
  const std::vector<Json> cases = Outcome{.out = read_file(fixture("psds.jsonl"))}.json_lines();
  ASSERT_EQ(cases.size(), 12U);
  for (const Json& example : cases) {
    Truth truth{{"a", "b", "c"}};
    std::vector<metrics::Track> tracks;
    for (const Json& clip : example["clips"]) {
      metrics::Track& track = tracks.emplace_back(metrics::Track{{}, clip["scores"]});
      for (std::size_t i = 0; i <= track.scores[0].size(); ++i)
        track.edges.push_back(static_cast<double>(i) * example["frame"].get<double>());
      metrics::ClipEvents& events = truth.clips.emplace_back(Truth::Clip{"", track.edges.back()}).events;
      for (const Json& spans : clip["events"]) {
        events.emplace_back();
        for (const Json& span : spans) events.back().push_back({span[0], span[1]});
      }
    }
    metrics::Report report(truth);
    report.add_psds(truth, tracks);
    report.add_f1(truth, metrics::detect(tracks, std::vector(3, 0.55F)));
    EXPECT_NEAR(report.overall.psds1.value_or(-1), example["psds1"], 1e-6);
    EXPECT_NEAR(report.overall.psds2.value_or(-1), example["psds2"], 1e-6);
    EXPECT_NEAR(report.overall.intersection_f1.value_or(-1), example["intersection_f1"], 1e-6);
  }
}

TEST(F1, CountsACaseWorkedByHand) {
  const Truth truth{{"a"}, {{"", 10, {Spans{{1, 2}, {4, 9}}}}}};
  const metrics::Detections detections{{Spans{{1.1, 2.15}, {4, 5}, {5.5, 7.5}, {9.2, 9.9}}}};
  const auto numbers = [](const metrics::Counts& c) {
    return std::vector{c.true_events, c.true_positives, c.false_positives};
  };
  EXPECT_THAT(numbers(count_intersections(truth, detections, 0)), ElementsAre(2, 2, 1));
  EXPECT_THAT(numbers(count_collar_matches(truth, detections, 0)), ElementsAre(2, 1, 3));
  EXPECT_THAT(numbers(count_segments(truth, detections, 0)), ElementsAre(6, 5, 2));
}

TEST(Score, GivesThePublishedFigures) {
  const fs::path archive = shared_folder() / "psds/reference.tar.xz";
  if (!fs::exists(archive)) GTEST_SKIP() << "The reference outputs are not at hand.";
  const Scratch scratch;
  ASSERT_THAT(run("tar xf " + archive.native(), scratch.path()), Succeeds());
  const auto score = [&](const std::string& folder, const std::string& system) {
    return Json::parse(
        run("sedlab score --json --truth truth.tsv --durations durations.tsv " + system, scratch / folder)
            .out);
  };
  const Json fixed = score("desed_validation", "--detections detections");
  EXPECT_NEAR(fixed["psds1"], 0.3345, 5e-5);
  EXPECT_NEAR(fixed["psds2"], 0.5281, 5e-5);
  const Json single = score("desed_validation", "--detections predictions0.5.csv");
  EXPECT_NEAR(single["intersection_f1"], 0.6374, 5e-5);
  EXPECT_NEAR(single["segment_f1"], 0.6935, 5e-5);
  EXPECT_NEAR(single["collar_f1"], 0.398, 1e-3);
  const Json raw = score("raw_scores", "--scores scores");
  EXPECT_NEAR(raw["psds1"], 0.269743, 1e-6);
  EXPECT_NEAR(raw["psds2"], 0.581055, 1e-6);
}

TEST(Tuner, FindsTheBetterMemberTheMedianAndTheThreshold) {
  Truth truth{{"a"}};
  std::vector<std::vector<metrics::Track>> members(2);
  for (int clip = 0; clip < 20; ++clip) {
    truth.clips.push_back({"", 10, {Spans{{2, 6}}}});
    const std::vector<float> jitter = noise(std::to_string(clip), 200);
    Scores good;
    Scores bad;
    for (int i = 0; i < 100; ++i) {
      good.push_back((i >= 20 && i < 60) != (i % 7 == 3) ? 0.35F : 0.05F);  // with spikes and dropouts
      bad.push_back(0.5F + 0.2F * jitter[i / 10]);
    }
    members[0].push_back(metrics::Track::of(good, {{{"a"}}, 1600}));
    members[1].push_back(metrics::Track::of(bad, {{{"a"}}, 1600}));
  }
  const auto mean = [&](const std::vector<double>& weights) {
    std::vector<metrics::Track> tracks = members[0];
    for (std::size_t clip = 0; clip < tracks.size(); ++clip) {
      for (std::size_t i = 0; double& score : tracks[clip].scores[0])
        score = std::lerp(score, members[1][clip].scores[0][i++], weights[1] / (weights[0] + weights[1]));
    }
    return tracks;
  };
  const metrics::Tuner tuner(truth, {"a"}, {metrics::kPsds1});
  const std::vector<double> weights = tuner.weights(mean, {1, 1}, {4800});
  EXPECT_GT(weights[0], weights[1]);
  EXPECT_THAT(tuner.medians(members[0], {0}, {160'000}), ElementsAre(4800));
  EXPECT_THAT(tuner.medians(members[0], {0}, {2000}), ElementsAre(1600));
  EXPECT_THAT(tuner.thresholds(metrics::filtered(members[0], {4800}), {0.5F}, {1e9}),
              ElementsAre(FloatNear(0.325, 0.03)));
}

TEST(Tuner, GivesUpHitsToStayWithinABoundOnFalseAlarms) {
  const Truth truth{{"a"}, {{"", 3600, {Spans{{0, 1}, {2, 3}, {4, 5}}}}}};
  const std::vector tracks{
      metrics::Track::of({0.9F, 0, 0.62F, 0, 0.62F, 0, 0.72F, 0}, {{{"a"}}, kSampleRate})};
  const metrics::Tuner tuner(truth, {"a"}, {metrics::kPsds1});
  EXPECT_THAT(tuner.thresholds(tracks, {0.5F}, {1}), ElementsAre(0.5F));
  EXPECT_THAT(tuner.thresholds(tracks, {0.5F}, {0.5}), ElementsAre(0.75F));
}

TEST(Tuner, TakesFineStepsNearOne) {
  const Truth truth{{"a"}, {{"", 3600, {Spans{{0, 1}}}}}};
  const std::vector tracks{metrics::Track::of({0.9985F, 0, 0.9965F, 0}, {{{"a"}}, kSampleRate})};
  EXPECT_THAT(metrics::Tuner(truth, {"a"}, {metrics::kPsds1}).thresholds(tracks, {0.5F}, {0}),
              ElementsAre(0.997F));
}

TEST(Truth, JudgesOnlyItsOwnClassesAndRefusesTimesThatDoNotFit) {
  const Scratch scratch;
  const fs::path durations = scratch.write("durations.tsv", "filename\tduration\na.wav\t10\n");
  const auto table = [&](const std::string& rows) {
    return scratch.write("t.csv", "filename,onset,offset,event_label\n" + rows);
  };
  const Truth truth = Truth::read(table("a.wav,1,2,Baby_cry\n"), durations);
  EXPECT_THAT(metrics::read_detections(table("a.wav,1,2,baby cry\na.wav,3,4,Bird\n"), truth),
              ElementsAre(ElementsAre(Spans{{1, 2}})));
  EXPECT_THAT(error_of([&] { Truth::read(table("a.wav,0,2000,Dog\n"), durations); }),
              HasSubstr("must be in seconds"));
  EXPECT_THAT(error_of([&] { truth.clips[0].check_length(60, "a.wav"); }),
              HasSubstr("durations give that clip 10 s"));
}

class LabelTable : public testing::Test {
 protected:
  metrics::Annotations read(std::string_view text) const {
    return metrics::read_annotations(scratch_.write("labels.csv", text));
  }
  std::string complaint(const std::string& rows) const {
    return error_of([&] { read("filename,onset,offset,event_label\n" + rows); });
  }

  Scratch scratch_;
};

TEST_F(LabelTable, ReadsAlikeHoweverItWasSaved) {
  const metrics::Annotations expected{{"a.wav", {{"Baby cry, infant", {{0.5, 2}}}}}, {"b.wav", {}}};
  for (const char* text : {
           "filename\tonset\toffset\tevent_label\na.wav\t0.5\t2\tBaby cry, infant\nb.wav\t\t\t\n",
           "\xEF\xBB\xBF"
           "filename,onset,offset,event_label\r\n\r\na.wav,0.5,2.0,\"Baby cry, infant\"\r\n,,,\r\nb.wav\r\n",
           "Event_Label;Filename;Offset;Onset;notes\rBaby cry, infant;a.wav; 2 "
           ";5e-1;\"two\nlines\"\r;b.wav;;",
           "\n\"filename\",\"onset\",\"offset\",\"event_label\",,\n\"a.wav\",\"0.5\",\"1\",\"Baby cry, "
           "infant\"\n"
           "a.wav,0.9,2,\"Baby cry, infant\"\nb.wav,,,",
           "sep=;\nGarden, May\nFilename;Onset;Offset;Event label;Duration\na.wav;0.5;1;Baby cry, "
           "infant;0.5\n"
           "a.wav;1;2;baby_cry, Infant;1\nb.wav",
       }) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(LabelTable, IsRefusedWithTheFileTheLineAndTheCause) {
  EXPECT_THAT(complaint("\na.wav,\"0,5\",2,Dog\n"),
              HasSubstr("labels.csv:3: onset is \"0,5\", not a number"));
  EXPECT_THAT(complaint("a.wav,0,5,2,0,Dog\n"), HasSubstr("labels.csv:2: there are 6 fields for 4 columns"));
  EXPECT_THAT(complaint("a.wav,3,2,Dog\n"), HasSubstr(":2: the offset is before the onset"));
  EXPECT_THAT(complaint("a.wav,1,2,Dog\nb.wav,1,2,dog.\n"),
              HasSubstr(":3: the label \"dog.\" is spelt \"Dog\""));
  EXPECT_THAT(complaint("a.wav,1,2,\n"), HasSubstr(":2: the event has no label"));
  EXPECT_THAT(complaint("a.wav,1,2,T\xFCr\n"), HasSubstr(":2: this is not UTF-8"));
  EXPECT_THAT(complaint("a.wav,1,2,\033[2J\n"), HasSubstr(":2: the label holds a control character"));
  EXPECT_THAT(error_of([&] { read("file,onset,offset,event_label\n"); }),
              HasSubstr("no column \"filename\""));
  EXPECT_THAT(error_of([&] {
                read(
                    {"\xFF\xFE"
                     "f\0i\0",
                     6});
              }),
              HasSubstr("not UTF-8"));
}

TEST_F(LabelTable, FuzzedOnesAreReadOrRefused) {
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < rounds(3000); ++i) {
    const std::string text =
        mutated("filename,onset,offset,event_label\r\n\"a \"\"b\"\".wav\",0.5,2,Dog\nb.wav,,,\n", random);
    refused += static_cast<int>(!error_of([&] { read(text); }).empty());
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace sed::test
