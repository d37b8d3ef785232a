#include <format>
#include <thread>

#include "commands/with_tones.h"
#include "metrics/annotations.h"

namespace sed::test {
namespace {

class Files : public WithTones {
 protected:
  void encode(const std::string& elements) const {
    ASSERT_THAT(
        shell("gst-launch-1.0 -q filesrc location=a.wav ! wavparse ! audioconvert ! audioresample ! " +
              elements),
        Succeeds());
  }
};

TEST_F(Files, TheDemoFindsItsVoicesAndItsAlarm) {
  const Outcome demo = shell("gst-sed --format tsv >demo.tsv");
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

TEST_F(Files, BothCommandsReadEachContainerWithItsTrueTimes) {
  record("long.wav", 9, {{kLow, 7, 8}});
  const std::string outputs =
      " in/a.ts -c:a ac3 in/a.m2ts in/a.mpg in/a.wma in/a.caf in/a.w64 in/a.m4a -c:a adpcm_ima_wav in/ima.wav"
      " -c:a adpcm_ms in/ms.wav";
  ASSERT_THAT(shell("mkdir in && ffmpeg -v error -i long.wav" + outputs), Succeeds());
  const Outcome outcome = gst_sed("--format jsonl --class Low --hold 1 in");
  ASSERT_THAT(outcome, Succeeds());
  ASSERT_EQ(lines_of_type(outcome.out, "onset").size(), 9U);
  for (const Json& line : lines_of_type(outcome.out, "onset")) {
    EXPECT_NEAR(line["onset"], 7, 0.2) << line;
    const auto part = training::read_audio(scratch_ / line["stream"], to_samples(6.5), to_samples(1));
    const auto loud = std::ranges::find_if(part, [](float sample) { return sample > 0.05F; });
    EXPECT_NEAR(to_seconds(loud - part.begin()), 0.5, 0.15) << line;
  }
}

TEST_F(Files, TheTrackThatAPlayerChoosesIsHeardAndTheOtherIsNamed) {
  ASSERT_THAT(shell("ffmpeg -v error -f lavfi -i anullsrc -i a.wav -map 0 -map 1 -t 3 -c:a flac "
                    "-disposition:a:0 0 -disposition:a:1 default film.mkv"),
              Succeeds());
  const Outcome outcome = gst_sed("--format jsonl film.mkv");
  EXPECT_THAT(outcome.json_lines(), ElementsAre(testing::_, IsOffset("film.mkv", 1, 2)));
  EXPECT_THAT(outcome.err, HasSubstr("Of its 2 audio tracks, only number 2"));
}

TEST_F(Files, AMissingDecoderIsNamedWithItsPackage) {
  ASSERT_THAT(shell("ffmpeg -v error -i a.wav a.wma"), Succeeds());
  EXPECT_THAT(shell("GST_PLUGIN_FEATURE_RANK=avdec_wmav2:0 gst-sed a.wma"),
              FailsSaying("gstreamer1.0-libav"));
}

TEST_F(Files, AudioPastAStaleHeaderIsRead) {
  record("stale.wav", 0.5, {});
  scratch_.write("stale.wav", read("stale.wav") + read("a.wav").substr(44));
  fs::resize_file(scratch_ / "stale.wav", 10'000'000);  // as a recorder reserves it
  const Outcome outcome = gst_sed("--format jsonl stale.wav");
  EXPECT_THAT(outcome.json_lines(), ElementsAre(testing::_, IsOffset("stale.wav", 1.5, 2.5)));
  EXPECT_THAT(outcome.err, HasSubstr("Its header counts too little"));
}

TEST_F(Files, AFolderIsReadThroughLinksAndWhatIsLeftOutIsNamed) {
  record("disk/b.wav", 3, {{kLow, 1, 2}});
  scratch_.write("in/take.xyz", "of a recorder that nobody knows");
  fs::create_directory_symlink("../disk", scratch_ / "in/linked");
  fs::create_directory_symlink("..", scratch_ / "in/loop");
  fs::create_symlink("unplugged", scratch_ / "in/card");
  const Outcome outcome = gst_sed("--format jsonl in");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.json_lines(), ElementsAre(testing::_, IsOffset("in/linked/b.wav", 1, 2)));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("in/take.xyz"), HasSubstr("in/loop"), HasSubstr("in/card")));
}

TEST_F(Files, NoOutputReplacesWhatItMustNot) {
  const std::string log = R"({"type":"status","stream":"hall"})"
                          "\n";
  scratch_.write("log.jsonl", log);
  scratch_.write("settings", "[[input]]\nuri = 'a.wav'\n");
  fs::copy(scratch_ / "a.wav", scratch_ / "take");
  const std::string before = shell("sha256sum *").out;
  EXPECT_THAT(gst_sed("--output log.jsonl"), FailsSaying("no input"));
  EXPECT_THAT(gst_sed("--config settings --output settings"), FailsSaying("overwrite an input"));
  EXPECT_THAT(gst_sed("--plot take a.wav"), FailsSaying("overwrite a recording"));
  EXPECT_THAT(gst_sed("--report log.jsonl a.wav"), FailsSaying("overwrite a log"));
  EXPECT_THAT(gst_sed("--plot x --output ./x a.wav"), FailsSaying("Two outputs"));
  EXPECT_EQ(shell("sha256sum *").out, before);
  ASSERT_THAT(gst_sed("--output log.jsonl a.wav"), Succeeds());
  EXPECT_THAT(read("log.jsonl"), AllOf(testing::StartsWith(log), HasSubstr("offset")));
}

TEST_F(Files, AnOutputFolderKeepsTheUsersFilesAndThoseOfOtherInputs) {
  record("mon/take.wav", 3, {{kLow, 1, 2}});
  record("tue/take.wav", 3, {});
  record("tue/" + std::string(251, 'x') + ".au", 1, {});
  record("tue/z.wav", 1, {});
  scratch_.write("out/a.tsv", "made by hand\n");
  ASSERT_THAT(gst_sed("--scores out --labels out mon"), Succeeds());
  const std::string monday = read("out/take.tsv");
  EXPECT_THAT(gst_sed("--scores out --labels out mon"), Succeeds());

  const Outcome outcome = gst_sed("--scores out --format raven --labels out tue a.wav");
  EXPECT_THAT(lines_of(outcome.err),
              testing::UnorderedElementsAre(HasSubstr("out/take.tsv\" is in the way"), HasSubstr("too long"),
                                            HasSubstr("out/a.tsv\" is in the way")));
  EXPECT_EQ(read("out/take.tsv"), monday);
  EXPECT_EQ(read("out/a.tsv"), "made by hand\n");
  EXPECT_TRUE(fs::exists(scratch_ / "out/z.tsv"));

  EXPECT_THAT(read("out/take.txt"), testing::EndsWith("\tLow\n"));
  scratch_.write("out/take.txt", "1.0\t2.0\tcorrected\n");
  EXPECT_THAT(gst_sed("--labels out mon"), FailsSaying("in the way"));
}

TEST_F(Files, NamesStayApartAndCannotSteerATerminal) {
  fs::copy(scratch_ / "a.wav", scratch_ / "\033[2Jb.wav");
  const Outcome outcome = gst_sed("a.wav a.wav $'\\e[2Jb.wav' $'\\e[2Jmissing.wav'");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("a.wav #2 "), HasSubstr("[2Jb.wav")));
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("\033")));
}

TEST_F(Files, EachClassMayHaveItsOwnRules) {
  record("b.wav", 8, {{kLow, 1, 2}, {kLow, 3, 4}, {kHigh, 5, 5.5}, {kHigh, 6.5, 7.5}});
  const auto offsets = [&](const std::string& rules) {
    return lines_of_type(gst_sed("--format jsonl b.wav " + rules).out, "offset");
  };
  const std::vector<Json> joined = offsets("--hold low=2 --min-duration .8");
  ASSERT_THAT(joined, ElementsAre(IsOffset("b.wav", 1, 4), IsOffset("b.wav", 6.5, 7.5)));
  EXPECT_EQ(joined[0]["count"], 2);
  EXPECT_NEAR(joined[0]["level"], -23, 0.5);
  EXPECT_THAT(offsets("--min-level -10 --min-level Low=-30"),
              ElementsAre(IsOffset("b.wav", 1, 2), IsOffset("b.wav", 3, 4)));
}

TEST_F(Files, ATableComesInOrderOfFileAndOnsetInTheFormatOfItsName) {
  record("in/1.wav", 60, {{kHigh, 1, 40}, {kLow, 20, 21}});
  record("in/2.wav", 3, {{kLow, 1, 2}});
  ASSERT_THAT(gst_sed("--output events.CSV in"), Succeeds());
  EXPECT_THAT(lines_of(read("events.CSV")),
              ElementsAre(HasSubstr("filename,event_label"), testing::StartsWith("in/1.wav,\"High"),
                          testing::StartsWith("in/1.wav,Low"), testing::StartsWith("in/2.wav,Low")));
  EXPECT_THAT(shell("{ echo title; gst-sed --format tsv a.wav; } >out; cat out").out,
              testing::StartsWith("title\nfilename\t"));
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

// With one job, each file but the first gets the pipeline of the one before.
TEST_F(Files, AFileGivesTheSameAfterAnyOtherAsAlone) {
  record("b.wav", 2, {{kLow, 0, 2}});
  encode("audio/x-raw,rate=44100,channels=2 ! flacenc ! filesink location=c.flac");
  encode("audio/x-raw,rate=8000 ! flacenc ! filesink location=h.flac");
  ASSERT_THAT(shell("echo junk >d.wav; cp c.flac e.flac; cp h.flac i.flac; cp a.wav 20261214_120000.wav; cp "
                    "a.wav g.wav"),
              Succeeds());
  record("f.wav", 0.15, {{kLow, 0, 0.15}});
  const std::string files = "a.wav b.wav c.flac d.wav e.flac h.flac i.flac 20261214_120000.wav f.wav g.wav";
  const std::string command =
      std::format("gst-sed --model {} --format jsonl --scores . --clips .", tone_model());
  shell(std::format("mkdir one all; cd one; for f in {}; do {} ../$f; done >log", files, command));
  shell(std::format("cd all; {} --jobs 1 $(printf '../%s ' {}) >log", command, files));
  ASSERT_THAT(shell("sed -i 's,/one/,/all/,' one/log"), Succeeds());
  EXPECT_GE(lines_of_type(read("all/log"), "clip").size(), 6U);
  EXPECT_EQ(shell("diff -r -x '.*' one all").out, "");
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
  ASSERT_THAT(gst_sed("--plot a.svg --class low '<a&b>.wav'"), Succeeds());
  EXPECT_THAT(read("a.svg"), AllOf(HasSubstr(">Low<"), Not(HasSubstr("shrill"))));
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
