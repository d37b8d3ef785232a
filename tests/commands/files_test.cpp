#include <format>
#include <thread>

#include "metrics/annotations.h"
#include "support/models.h"
#include "support/seeded.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

MATCHER_P3(IsOffset, stream, onset, offset, "") {
  return arg["type"] == "offset" && arg["stream"] == stream &&
         std::abs(arg["onset"].template get<double>() - onset) < kToneTolerance + 0.03 &&
         std::abs(arg["offset"].template get<double>() - offset) < kToneTolerance + 0.03;
}

class Files : public testing::Test {
 protected:
  Files() { training::write_wav(scratch_ / "a.wav", tones(3, {{kLow, 1, 2}})); }

  Outcome shell(const std::string& command) const { return run(command, scratch_.path()); }
  Outcome gst_sed(const std::string& arguments) const {
    return shell(std::format("gst-sed --model {} {}", tone_model(), arguments));
  }
  void encode(const std::string& elements) const {
    ASSERT_THAT(
        shell("gst-launch-1.0 -q filesrc location=a.wav ! wavparse ! audioconvert ! audioresample ! " +
              elements),
        Succeeds());
  }

  Scratch scratch_;
};

TEST_F(Files, TheDemoFindsItsVoicesAndItsAlarm) {
  const Outcome demo = shell("gst-sed --format tsv --output demo.tsv");
  ASSERT_THAT(demo, Succeeds());
  const metrics::Annotation heard = metrics::read_annotations(scratch_ / "demo.tsv").at("demo");
  ASSERT_THAT(heard, ElementsAre(testing::Key("Alarm_bell_ringing"), testing::Key("Speech")));
  const metrics::Spans voices = metrics::merged(heard.at("Speech"), 1);
  ASSERT_EQ(voices.size(), 2U);
  EXPECT_NEAR(voices[0].onset, 1.05, 0.2);
  EXPECT_NEAR(voices[0].offset, 2.35, 0.2);
  EXPECT_NEAR(voices[1].onset, 7.05, 0.2);
  EXPECT_NEAR(heard.at("Alarm_bell_ringing").front().onset, 4.05, 0.2);
  EXPECT_NEAR(heard.at("Alarm_bell_ringing").back().offset, 5.4, 0.2);
}

TEST_F(Files, TheLaunchLineReachesEosAHundredTimesUnderLoad) {
  encode("vorbisenc ! oggmux ! filesink location=dog.ogg");
  std::vector<std::jthread> load(std::thread::hardware_concurrency());
  for (std::jthread& thread : load) {
    thread = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  const Outcome runs = shell(
      "seq 100 | xargs -P 4 -I{} timeout 120 gst-launch-1.0 -m filesrc location=dog.ogg ! decodebin ! "
      "audioconvert"
      " ! audioresample ! melspec ! sedensemble ! medianfilter ! eventsink | grep -c 'Got EOS'");
  EXPECT_THAT(runs, Succeeds());
  EXPECT_EQ(runs.out, "100\n");
  EXPECT_EQ(runs.err, "");
}

TEST_F(Files, ReadsCommonFormatsAndTheAudioOfAVideo) {
  encode("flacenc ! filesink location=b.flac");
  encode("opusenc ! oggmux ! filesink location=c.opus");
  encode("lamemp3enc ! filesink location=d.mp3");
  encode("avenc_aac ! qtmux name=mux ! filesink location=e.mov videotestsrc num-buffers=20 ! jpegenc ! mux.");
  for (const std::string name : {"b.flac", "c.opus", "d.mp3", "e.mov"}) {
    const Outcome outcome = gst_sed("--format jsonl --class Low " + name);
    ASSERT_THAT(outcome, Succeeds());
    ASSERT_EQ(outcome.json_lines().size(), 2U) << name;
    EXPECT_NEAR(outcome.json_lines()[1]["onset"], 1, 0.15) << name;
  }
}

TEST_F(Files, ATruncatedFileGivesWhatItHolds) {
  fs::resize_file(scratch_ / "a.wav", 44 + 2 * to_samples(1.5));
  EXPECT_THAT(gst_sed("--format jsonl --class Low a.wav").json_lines(),
              ElementsAre(testing::_, IsOffset("a.wav", 1, 1.5)));
}

TEST_F(Files, EachMistakeGivesOneSentence) {
  scratch_.write("notes.wav", "These are not the samples you are looking for.\n");
  scratch_.write("empty.wav", "");
  ASSERT_THAT(shell("mkdir hollow; gst-launch-1.0 -q videotestsrc num-buffers=5 ! jpegenc ! avimux ! "
                    "filesink location=mute.avi"),
              Succeeds());
  EXPECT_THAT(gst_sed("missing.wav"), FailsSaying("missing.wav: No such file or directory."));
  EXPECT_THAT(gst_sed("notes.wav"), FailsSaying("notes.wav: It holds no audio"));
  EXPECT_THAT(gst_sed("mute.avi"), FailsSaying("mute.avi: It holds no audio"));
  EXPECT_THAT(gst_sed("empty.wav"), FailsSaying("is empty"));
  EXPECT_THAT(gst_sed("hollow"), FailsSaying("no media files"));
  EXPECT_THAT(gst_sed("--class Lwo a.wav a.wav"), FailsSaying("Unknown label \"Lwo\""));
  EXPECT_THAT(gst_sed("--threshold 50 a.wav"), FailsSaying("from 0 to 1"));
  EXPECT_THAT(gst_sed("--hop soon a.wav"), FailsSaying("\"hop\" must be a number"));
  EXPECT_THAT(gst_sed("--format xml a.wav"), FailsSaying("\"jsonl\""));
  EXPECT_THAT(gst_sed("--frobnicate"), FailsSaying("--help"));
  EXPECT_THAT(gst_sed("--output /dev/full a.wav"), FailsSaying("No space left"));
  EXPECT_THAT(gst_sed("--output a.wav notes.wav"), FailsSaying("overwrite a recording"));
  EXPECT_THAT(gst_sed("--model nonesuch a.wav"), FailsSaying("Unknown model \"nonesuch\""));
  fs::copy(tone_model(), scratch_ / "broken");
  fs::resize_file(scratch_ / "broken/tones.safetensors", 5000);
  EXPECT_THAT(gst_sed("--model ./broken a.wav"), FailsSaying("are damaged"));
}

TEST_F(Files, AWrongPipelineSaysWhatIsMissing) {
  encode("audio/x-raw,rate=44100 ! wavenc ! filesink location=cd.wav");
  const auto said = [&](const std::string& line) {
    const Outcome outcome = shell("timeout 60 gst-launch-1.0 " + line);
    EXPECT_EQ(outcome.status, 1) << line;
    return outcome.out + outcome.err;
  };
  EXPECT_THAT(said("audiotestsrc ! sedensemble ! eventsink"), HasSubstr("put melspec before it"));
  EXPECT_THAT(said("audiotestsrc ! melspec ! medianfilter ! eventsink"),
              HasSubstr("put melspec ! sedensemble before it"));
  EXPECT_THAT(said("audiotestsrc ! eventsink"), HasSubstr("put melspec ! sedensemble before it"));
  EXPECT_THAT(said("audiotestsrc ! melspec ! sedensemble ! medianfilter"),
              HasSubstr("end the pipeline with eventsink"));
  for (const std::string decoder :
       {"decodebin", "wavparse", "wavparse ! audioconvert", "decodebin ! audioconvert"}) {
    EXPECT_THAT(said("filesrc location=cd.wav ! " + decoder + " ! melspec ! sedensemble ! eventsink"),
                HasSubstr("put audioconvert ! audioresample before it"))
        << decoder;
  }
}

TEST_F(Files, OneBadFileDoesNotStopTheOthers) {
  scratch_.write("in/1.wav", "not audio, although it is long enough to be looked at");
  scratch_.write("in/readme.txt", "passed over");
  scratch_.write("in/._2.wav", "passed over");
  fs::copy(scratch_ / "a.wav", scratch_ / "in/2 ü#%.WAV");
  const Outcome outcome = gst_sed("--jobs 1 --format jsonl missing.wav in a.wav");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(lines_of(outcome.err).size(), 2U);
  EXPECT_THAT(outcome.json_lines(),
              ElementsAre(testing::_, IsOffset("in/2 ü#%.WAV", 1, 2), testing::_, IsOffset("a.wav", 1, 2)));
}

TEST_F(Files, AnOutputIsReplacedOnlyByARunThatHeardSomething) {
  scratch_.write("events.tsv", "earlier\n");
  gst_sed("--format tsv --output events.tsv missing.wav");
  EXPECT_EQ(read_file(scratch_ / "events.tsv"), "earlier\n");
  gst_sed("--format tsv --output events.tsv a.wav");
  EXPECT_THAT(lines_of(read_file(scratch_ / "events.tsv")),
              ElementsAre(testing::StartsWith("filename"), testing::StartsWith("a.wav\t")));
}

TEST_F(Files, ScoresAreWithoutDelaysAndEqualStemsKeepTheirFolders) {
  for (const char* name : {"in/x/same.wav", "in/y/same.wav", "in/y/other.wav"})
    training::write_wav(scratch_ / name, tones(25, {{kLow, 12, 13}, {kHigh, 12, 13}}));
  ASSERT_THAT(gst_sed("--scores scores in"), Succeeds());
  for (const char* name : {"scores/x/same.tsv", "scores/y/same.tsv", "scores/other.tsv"}) {
    const auto track = metrics::Track::read(scratch_ / name, {"Low", kShrill});
    EXPECT_EQ(track.edges.back(), 25);
    for (const int c : {0, 1}) {
      ASSERT_EQ(track.detect(c, 0.5).size(), 1U);
      EXPECT_NEAR(track.detect(c, 0.5)[0].onset, 12, kToneTolerance);
    }
  }
}

TEST_F(Files, AConfigGivesEachInputItsOwnSettings) {
  scratch_.write("two.toml",
                 "format = 'jsonl'\nthreshold = 0.99\n[[input]]\nuri = 'a.wav'\nname = 'deaf'\n"
                 "[[input]]\nuri = 'a.wav'\nname = 'keen'\nthreshold = ['Low=0.5']\n");
  EXPECT_THAT(gst_sed("--config two.toml").json_lines(), ElementsAre(testing::_, IsOffset("keen", 1, 2)));
  scratch_.write("bad.toml", "[[input]]\nuri = 'a.wav'\ntreshold = 0.5\n");
  EXPECT_THAT(gst_sed("--config bad.toml"), FailsSaying("bad.toml:3: Unknown key \"treshold\""));
}

TEST_F(Files, CaptionsLoadInGStreamersSubtitleParser) {
  ASSERT_THAT(gst_sed("--format vtt --output a.vtt a.wav"), Succeeds());
  EXPECT_EQ(shell("gst-launch-1.0 -q filesrc location=a.vtt ! subparse ! fdsink").out, "[Low]");
}

TEST_F(Files, ThePlotIsWellFormedWhateverTheName) {
  fs::rename(scratch_ / "a.wav", scratch_ / "<a&b>.wav");
  ASSERT_THAT(gst_sed("--plot a.svg '<a&b>.wav'"), Succeeds());
  EXPECT_THAT(
      shell("python3 -c 'import xml.etree.ElementTree as x; print(*x.parse(\"a.svg\").getroot().itertext())'")
          .out,
      AllOf(HasSubstr("<a&b>.wav"), HasSubstr(kShrill)));
}

TEST_F(Files, ADecimalCommaLocaleChangesNothing) {
  ASSERT_THAT(shell("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8"), Succeeds());
  const std::string line = std::format(
      "gst-launch-1.0 -q filesrc location=a.wav ! wavparse ! sedbin model={} location=- format=tsv"
      " thresholds='<\"Low=0.5\">'",
      tone_model());
  const std::string german = "export LOCPATH=$PWD LC_ALL=de_DE.UTF-8; ";
  ASSERT_EQ(shell(german + "env printf %.1f 1").out, "1,0");
  EXPECT_EQ(shell(german + line).out, shell(line).out);
  EXPECT_THAT(shell(german + line).out, HasSubstr("\t0.960\t"));
}

}  // namespace
}  // namespace sed::test
