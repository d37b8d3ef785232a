#include <csignal>
#include <format>

#include "lab/sounds.h"
#include "model/manifest.h"

namespace sed::test {
namespace {

constexpr const char* kHeldOut =
    " --truth desed/dcase_synth/metadata/validation/synthetic21_validation/soundscapes.tsv"
    " --durations desed/dcase_synth/metadata/validation/synthetic21_validation/durations.tsv"
    " --audio desed/dcase_synth/audio/validation/synthetic21_validation/soundscapes";

class Sedlab : public WithClips {
 protected:
  Sedlab() { scratch_.write("tiny.toml", kTinyRecipe + tiny_member("only")); }

  void mix_desed() const {
    ASSERT_THAT(
        sedlab(
            "mix --data clips --output desed --seconds 2 --strong 4 --weak 10 --unlabelled 4 --held-out 8"),
        Succeeds());
  }
  std::vector<std::string> labels_learnt_from(const std::string& data) const {
    EXPECT_THAT(sedlab("train tiny.toml --output model --data " + data), Succeeds());
    return Manifest::load(scratch_ / "model").classes.labels;
  }
};

TEST_F(Sedlab, TrainsOnAFolderPerClass) {
  EXPECT_THAT(labels_learnt_from("clips"), ElementsAre("Hum", "Whistle"));
}

TEST_F(Sedlab, TrainsOnATable) {
  scratch_.write("clips/labels.csv",
                 "filename,onset,offset,event_label\r\nHum/0.wav,0.2,0.8,\"Low, hum\"\r\nHum/1.wav,,,\r\n");
  EXPECT_THAT(labels_learnt_from("clips"), ElementsAre("Low, hum"));
}

TEST_F(Sedlab, TrainsOnAudacityLabelsHoweverTheyAreSpelt) {
  scratch_.write("clips/Hum/0.txt", "0.200000\t0.800000\tBrummen ü\n\\\t100.0\t300.0\n");
  scratch_.write("clips/Hum/1.txt", "0.200000\t0.800000\tBrummen ü\n");
  scratch_.write("clips/Hum/2.txt", "0.200000\t0.800000\tbrummen_u\u0308\n");
  EXPECT_THAT(labels_learnt_from("clips/Hum"), ElementsAre("Brummen ü"));
}

TEST_F(Sedlab, SaysWhatItFoundAndWhatItLeftOut) {
  scratch_.write("clips/Hum/0.txt", "0.200000\t0.800000\tStray\n");
  fs::create_directories(scratch_ / "clips/.Trash");
  fs::rename(scratch_ / "clips/Hum/9.wav", scratch_ / "clips/.Trash/9.wav");
  scratch_.write("clips/Hum/take.xyz", "of a recorder that nobody knows");
  ASSERT_THAT(
      run("cd clips/Hum && ffmpeg -v error -i 1.wav -map 0 -map 0 phone.m4a && rm 1.wav", scratch_.path()),
      Succeeds());
  const Outcome outcome = sedlab("train tiny.toml --output model --data clips");
  EXPECT_THAT(outcome.err, HasSubstr(" 9 with Hum\n"));
  EXPECT_THAT(outcome.err, HasSubstr("Left out \"clips/Hum/take.xyz\""));
  EXPECT_THAT(outcome.err, HasSubstr("\"clips/Hum/phone.m4a\": Of its 2 audio tracks"));
  EXPECT_THAT(outcome.err, HasSubstr("Left out \"clips/Hum/0.txt\""));
  EXPECT_THAT(Manifest::load(scratch_ / "model").classes.labels, ElementsAre("Hum", "Whistle"));
}

TEST_F(Sedlab, UsesEveryTableOfLabels) {
  scratch_.write("clips/A.CSV", "filename,onset,offset,event_label\nHum/0.wav,0.2,0.8,Hum\n");
  scratch_.write("clips/b.tsv",
                 "Filename\tonset\toffset\tevent_label\tDuration\nWhistle/0.wav\t0.1\t0.6\tWhistle\t0.5\n");
  EXPECT_THAT(labels_learnt_from("clips"), ElementsAre("Hum", "Whistle"));
}

TEST_F(Sedlab, NeitherReplacesAnotherModelNorIgnoresNewData) {
  const std::string train = "train tiny.toml --output model --data clips ";
  ASSERT_THAT(sedlab(train), Succeeds());
  const std::string manifest = read_file(scratch_ / "model/model.toml");
  EXPECT_THAT(sedlab(train + "--set members.only.name=other"), FailsSaying("other labels or members"));
  fs::copy_file(scratch_ / "clips/Hum/0.wav", scratch_ / "clips/Hum/new.wav");
  EXPECT_THAT(sedlab(train), FailsSaying("trained on other data"));
  fs::remove(scratch_ / "model/only.safetensors");
  fs::rename(scratch_ / "clips/Hum", scratch_ / "clips/Drone");
  EXPECT_THAT(sedlab(train), FailsSaying("other labels or members"));
  EXPECT_EQ(read_file(scratch_ / "model/model.toml"), manifest);
}

TEST_F(Sedlab, RefusesAbsurdSizes) {
  const std::string train = "train tiny.toml --output model --data clips --set ";
  EXPECT_THAT(sedlab(train + "batch.strong=100000"), FailsSaying("from 0 to 1000"));
  EXPECT_THAT(sedlab(train + "batch.strong=1000 --set batch.seconds=60"),
              FailsSaying("seconds of audio at most"));
  EXPECT_THAT(sedlab(train + "'members.only.options={channels=[4096,4096,8,8]}'"),
              FailsSaying("parameters at most"));
}

TEST_F(Sedlab, ARecipeTakesWhatItLacksFromTheOneThatItIncludes) {
  scratch_.write("more.toml", "include = 'tiny.toml'\ntraining.epochs = 1\n");
  const Outcome outcome = sedlab("train more.toml --output model --data clips");
  EXPECT_THAT(outcome.err, HasSubstr("step 3/3"));
}

TEST_F(Sedlab, ReportsMistakesBeforeTrainingStarts) {
  const std::string train = "train tiny.toml --output model --data clips ";
  EXPECT_THAT(sedlab(train + "--set training.epoch=3"), FailsSaying("Unknown key \"epoch\""));
  EXPECT_THAT(sedlab(train + "--set members.only.options.widht=3"), FailsSaying("\"width\""));
  EXPECT_THAT(sedlab(train + "--set training.regime=udda"), FailsSaying("\"uda\""));
  EXPECT_THAT(sedlab(train + "--member nobody"), FailsSaying("Unknown member"));
  EXPECT_THAT(sedlab("train tiny.toml --output model --data nowhere"), FailsSaying("does not exist"));
  scratch_.write("clips/labels.tsv",
                 "filename\tonset\toffset\tevent_label\nHum/0.wav\t0\t1\tHum\nlost.wav\t0\t1\tHum\n");
  EXPECT_THAT(sedlab(train), FailsSaying("lost.wav"));
  EXPECT_TRUE(fs::is_empty(scratch_ / "model"));
}

TEST_F(Sedlab, ResumesAfterAKillAndSkipsWhatIsFinished) {
  const std::string train =
      "train tiny.toml --data clips --set training.epochs=40 --set training.patience=0 --output ";
  ASSERT_THAT(sedlab(train + "unbroken"), Succeeds());
  Process first("exec sedlab " + train + "model", scratch_.path());
  ASSERT_TRUE(first.wait_for("epoch 2,"));
  first.signal(SIGTERM);
  EXPECT_THAT(first.finish().err, HasSubstr("Stopped at a checkpoint"));
  Process second("exec sedlab " + train + "model", scratch_.path());
  ASSERT_TRUE(second.wait_for("epoch"));
  second.signal(SIGKILL);
  second.finish();
  EXPECT_THAT(sedlab(train + "model").err, HasSubstr("Resuming at step"));
  EXPECT_TRUE(read_file(scratch_ / "model/only.safetensors") ==
              read_file(scratch_ / "unbroken/only.safetensors"));
  EXPECT_THAT(sedlab(train + "model").err, HasSubstr("finished already"));
}

TEST_F(Sedlab, TunesScoresAndDescribesAModel) {
  mix_desed();
  ASSERT_THAT(
      sedlab("train tiny.toml --data clips --output model --set median=1.5 --set "
             "'training={epochs=1, epoch_steps=160, rate=0.01, cool_down=0.5, mixup=0, spec_augment=false}'"),
      Succeeds());
  const auto f1 = [&] {
    return Json::parse(sedlab(std::string("score --json --plot roc.svg --model ./model") + kHeldOut)
                           .out)["intersection_f1"]
        .get<double>();
  };
  const double before = f1();
  ASSERT_THAT(sedlab(std::string("tune --model ./model") + kHeldOut), Succeeds());
  EXPECT_GT(f1(), before);
  EXPECT_THAT(read_file(scratch_ / "roc.svg"), HasSubstr(">Whistle<"));
  const Json info = Json::parse(sedlab("info --json ./model").out);
  EXPECT_LT(info["classes"]["Hum"]["median"], 1.5);
  EXPECT_GT(info["multiply_adds_per_second"], 1e6);
  EXPECT_GT(info["delay"], 0.24);
}

struct PaperSystem {
  const char* name;
  std::vector<std::int64_t> parameters;
  std::vector<std::string> pretrained;
};
void PrintTo(const PaperSystem& system, std::ostream* stream) { *stream << system.name; }

class Paper : public Sedlab, public testing::WithParamInterface<PaperSystem> {};

TEST_P(Paper, ListsItsMembers) {
  std::vector<std::int64_t> parameters;
  const Json info = Json::parse(sedlab(std::format("info --json paper/{}", GetParam().name)).out);
  for (const Json& member : info["members"]) parameters.push_back(member["parameters"]);
  EXPECT_EQ(parameters, GetParam().parameters);
}

TEST_P(Paper, TrainsOnADesedFolderAndStreams) {
  fs::rename(scratch_ / "clips/Hum", scratch_ / "clips/Dog");
  fs::rename(scratch_ / "clips/Whistle", scratch_ / "clips/Cat");
  mix_desed();
  std::string train = std::format(
      "train paper/{} --data desed --output model --set training.epochs=2 --set training.epoch_steps=1"
      " --set 'batch={{seconds=2, strong=1, weak=1, unlabelled=1, held_out=1}}'",
      GetParam().name);
  for (const std::string& member : GetParam().pretrained)
    train += std::format(" --set members.{}.start_from=", member);  // no download
  ASSERT_THAT(sedlab(train), Succeeds());
  ASSERT_THAT(run("gst-sed --live --model ./model --scores scores clips/Dog/0.wav", scratch_.path()),
              Succeeds());
  EXPECT_GE(lines_of(read_file(scratch_ / "scores/0.tsv")).size(), 4U);
}

INSTANTIATE_TEST_SUITE_P(Systems, Paper,
                         testing::Values(PaperSystem{"scratch",
                                                     {1112420, 1710046, 1711374, 1040884, 1112420, 1711374,
                                                      681068, 681068, 881772}},
                                         PaperSystem{"small", {170852}},
                                         PaperSystem{"precise",
                                                     {7258958, 1711374, 5653332, 5653332, 5653332, 7258958,
                                                      681068, 881772, 1710046, 1711374, 1112420},
                                                     {"P1", "P5", "P6"}},
                                         PaperSystem{"tag",
                                                     {4019782, 4019782, 2236106, 5410506, 7258958, 7258958},
                                                     {"T1", "T2", "T4", "T5"}}));

}  // namespace
}  // namespace sed::test
