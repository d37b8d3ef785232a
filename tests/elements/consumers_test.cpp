// What is made of the events: the log, clips and meta on buffers.

#include <fcntl.h>
#include <sys/stat.h>

#include <format>
#include <set>

#include "elements/rig.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

using testing::EndsWith;
using testing::SizeIs;
using Ids = std::vector<guint64>;

TEST(Log, AFullPipeHoldsUpNeitherALiveStreamNorItsStop) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), 0600), 0);
  const int reader = open((scratch / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  fcntl(reader, F_SETPIPE_SZ, 4096);
  Rig rig("overload=wait stall-timeout=300000000 status-interval=1 location=" + (scratch / "pipe").native(),
          true);
  rig.play(tones(40, {{kLow, 39, 99}}));
  ASSERT_TRUE(rig.wait_for("sed-offset"));
  EXPECT_TRUE(rig.set_state(GST_STATE_NULL));
  EXPECT_THAT(rig.events(), ElementsAre(IsEvent("Low", 39, 40, "stalled")));
  EXPECT_THAT(rig.warnings(), ElementsAre(HasSubstr("were not written")));
  close(reader);
}

TEST(Log, LiveCaptionsComeInOrderWhileTheStreamRuns) {
  const Scratch scratch;
  const Rig rig("overload=wait stall-timeout=0 format=vtt location=" + (scratch / "live.vtt").native(), true);
  rig.play(tones(6, {{kHigh, 1, 4}, {kLow, 1.2, 1.4}, {kLow, 3, 3.3}}));
  ASSERT_TRUE(eventually([&] { return lines_of(read_file(scratch / "live.vtt")).size() == 11; }));
  EXPECT_THAT(read_file(scratch / "live.vtt"), testing::ContainsRegex("shrill.*Low.*Low"));
}

class Clips : public testing::Test {
 protected:
  std::string properties(const std::string& more) const {
    return std::format("stream-name=../door overload=wait clip-location={} clip-before={} clip-after={} {}",
                       (scratch_ / "clips").native(), ns(2), ns(1), more);
  }
  std::size_t files() const { return std::distance(fs::directory_iterator(scratch_ / "clips"), {}); }
  static std::string location(const Heard& clip) {
    return *gst::field<std::string>(clip.fields.get(), "location");
  }
  static Ids ids(const Heard& clip) { return *gst::field<Ids>(clip.fields.get(), "ids"); }

  Scratch scratch_;
};

TEST_F(Clips, HoldTheAudioAroundTheirEventsWhateverTheHop) {
  for (const auto& [rate, hop] :
       {std::pair(48'000, "hop=8000000000"), std::pair(44'100, "hold=1500000000")}) {
    Rig rig(properties(hop));
    rig.set_format(rate);
    rig.play_at(100, tones(20, {{kLow, 5, 6}, {kHigh, 6.5, 7.5}, {kLow, 15, 15.5}}, rate));
    const std::vector<Heard> events = rig.finish();
    const std::vector<Heard> clips = rig.heard("sed-clip");
    ASSERT_THAT(events, SizeIs(3));
    ASSERT_THAT(clips, SizeIs(2));
    EXPECT_THAT(ids(clips[0]), ElementsAre(1, 2));
    EXPECT_THAT(ids(clips[1]), ElementsAre(3));
    EXPECT_THAT(fs::path(location(clips[1])).filename().native(), testing::StartsWith("door_Low_00h01m5"));
    EXPECT_EQ(fs::status(location(clips[1])).permissions() & fs::perms::others_all, fs::perms::none);
    EXPECT_NEAR(clips[1].start, events[2].start - 2, 0.001);

    const std::vector<float> audio = training::read_audio(location(clips[1]));
    const auto sound = std::ranges::find_if(audio, [](float sample) { return std::abs(sample) > 0.02F; });
    EXPECT_NEAR(to_seconds(sound - audio.begin()), 115 - clips[1].start, 0.02);
    EXPECT_NEAR(to_seconds(std::ssize(audio)), 2 + events[2].end - events[2].start + 1, 0.002);
    EXPECT_THAT(rig.warnings(), IsEmpty());
  }
  EXPECT_EQ(files(), 4U) << "none replaces another";
}

TEST_F(Clips, AreNamedByTheWallClockAndLogged) {
  Rig rig(properties("start-time=1797283800000000000 timezone=Europe/Berlin format=jsonl location=" +
                     (scratch_ / "log").native() + " clip-after=2000000000"));
  rig.play(tones(3, {{kLow, 1.5, 9}}));
  ASSERT_TRUE(rig.wait_for("sed-onset"));
  rig.set_state(GST_STATE_READY);
  const Json line = Outcome{.out = read_file(scratch_ / "log")}.json_lines().back();
  EXPECT_EQ(line["type"], "clip");
  EXPECT_THAT(line["location"].get<std::string>(), EndsWith("/clips/door_Low_20261214T223001+0100.flac"));
  EXPECT_EQ(training::audio_length(line["location"].get<std::string>()), to_samples(3));
}

TEST_F(Clips, ALiveStreamRecordsOnlyAlertsUnlessClassesAreNamed) {
  for (const std::size_t named : {0, 1}) {
    Rig rig(properties(named == 1 ? "classes=<low>" : ""), true);
    rig.play(tones(3, {{kLow, 1, 2}}));
    EXPECT_THAT(rig.finish(), SizeIs(1));
    EXPECT_EQ(files(), named);
  }
}

TEST_F(Clips, AnEndlessEventIsCutIntoPartsThatLoseNothing) {
  Rig rig(properties("hop=8000000000 classes=<Low>"));
  const std::vector<float> tone = tones(10, {{kLow, -1, 11}});
  for (int i = 0; i < 32; ++i) rig.push(tone, ns(10 * i));
  rig.finish();
  const std::vector<Heard> clips = rig.heard("sed-clip");
  ASSERT_THAT(clips, SizeIs(2));
  EXPECT_EQ(training::audio_length(location(clips[0])), to_samples(300));
  EXPECT_EQ(training::audio_length(location(clips[1])), to_samples(20));
  EXPECT_THAT(location(clips[1]), EndsWith("_part2.flac"));
  EXPECT_THAT(ids(clips[1]), ElementsAre(1));
  EXPECT_EQ(clips[1].start, 300);
}

TEST_F(Clips, FollowTimeWhenItJumpsBack) {
  Rig rig(properties("classes=<Low>"));
  rig.play_at(50, tones(4, {{kLow, 3, 9}}));
  rig.play_at(48, tones(8, {{kLow, 3, 4}}));
  rig.finish();
  const std::vector<Heard> clips = rig.heard("sed-clip");
  ASSERT_THAT(clips, SizeIs(2));
  EXPECT_NEAR(clips[0].seconds("duration"), 3, kToneTolerance);
  EXPECT_NEAR(clips[1].start, 49, kToneTolerance);
  EXPECT_NEAR(clips[1].seconds("duration"), 4, kToneTolerance);
}

TEST_F(Clips, ThatCannotBeWrittenAreAWarningAndDetectionGoesOn) {
  Rig rig(properties(""));
  fs::remove(scratch_ / "clips");
  scratch_.write("clips", "a file in the folder's place");
  rig.play(tones(12, {{kLow, 1, 2}, {kLow, 9, 10}}));
  EXPECT_THAT(rig.finish(), SizeIs(2));
  EXPECT_THAT(rig.heard("sed-clip"), IsEmpty());
  EXPECT_THAT(rig.warnings(), testing::Contains(HasSubstr("Cannot write")));
}

/// Notes which labels the meta gives at each buffer that reaches the element "out".
class Tagged : public Pipeline {
 public:
  explicit Tagged(const std::string& description) : Pipeline(description) {
    const auto note = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
      auto& self = *static_cast<Tagged*>(data);
      GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
      const GstStructure* meta = gst_custom_meta_get_structure(gst_buffer_get_custom_meta(buffer, "SedMeta"));
      for (const std::string& label : *gst::field<std::vector<std::string>>(meta, "labels"))
        self.times[label].insert(static_cast<double>(buffer->pts) / GST_SECOND);
      ++self.buffers;
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(own(gst_element_get_static_pad(child("out").get(), "sink")).get(),
                      GST_PAD_PROBE_TYPE_BUFFER, note, this, nullptr);
  }

  std::map<std::string, std::set<double>> times;
  std::atomic<int> buffers = 0;
};

TEST(Meta, TellsWhatSoundsInEachBufferFromTheOnsetThroughTheHold) {
  const Scratch scratch;
  training::write_wav(scratch / "in.wav", tones(20, {{kLow, 1, 2}, {kLow, 5, 5.2}, {kHigh, 18, 99}}));
  for (const char* hop : {"", "hop=8000000000"}) {
    Tagged pipeline(std::format(
        "filesrc location={} blocksize=640 ! queue ! rawaudioparse pcm-format=s16le sample-rate=16000 "
        "num-channels=1 "
        "! "
        "sedbin model=MODEL attach-meta=true hold=500000000 min-duration=600000000 {} ! fakesink name=out",
        (scratch / "in.wav").native(), hop));
    ASSERT_TRUE(pipeline.set_state(GST_STATE_PAUSED)) << "it prerolls";
    ASSERT_EQ(pipeline.play_to_end(), "");
    const std::vector<Heard> events = pipeline.events();
    ASSERT_THAT(events, SizeIs(2));
    EXPECT_GE(pipeline.buffers, 1000);
    EXPECT_NEAR(*pipeline.times["Low"].begin(), events[0].start, 0.021);
    EXPECT_NEAR(*pipeline.times["Low"].rbegin(), events[0].end + 0.5, 0.021);
    EXPECT_NEAR(*pipeline.times[kShrill].begin(), events[1].start, 0.021);
    EXPECT_NEAR(*pipeline.times[kShrill].rbegin(), 20, 0.041);
  }
}

TEST(Meta, SurvivesSeeksAndAStopWhileItHoldsAudio) {
  Tagged pipeline(
      "audiotestsrc freq=200 ! sedbin model=MODEL attach-meta=true ! fakesink name=out sync=true");
  ASSERT_TRUE(pipeline.set_state(GST_STATE_PAUSED));
  for (const double time : {30, 10}) {
    ASSERT_TRUE(gst_element_seek_simple(pipeline.get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, ns(time)));
    ASSERT_TRUE(pipeline.set_state(GST_STATE_PAUSED));
  }
  ASSERT_TRUE(pipeline.set_state(GST_STATE_PLAYING));
  ASSERT_TRUE(eventually([&] { return pipeline.buffers > 15; }));
  ASSERT_TRUE(pipeline.set_state(GST_STATE_NULL));
  EXPECT_NEAR(*pipeline.times["Low"].upper_bound(5), 10, 2 * kToneTolerance);
}

TEST(Meta, ReportsTheLatencyOfTheSlowestReportedClass) {
  Tagged pipeline(
      "audiotestsrc is-live=true samplesperbuffer=160 ! audio/x-raw,rate=16000 ! "
      "sedbin name=sed model=MODEL attach-meta=true classes=<Low> ! fakesink name=out");
  ASSERT_TRUE(pipeline.set_state(GST_STATE_PLAYING));
  const auto becomes = [&](double seconds) {
    return eventually([&] {
      const auto query = own(gst_query_new_latency());
      GstClockTime latency = 0;
      if (gst_pad_query(own(gst_element_get_static_pad(pipeline.child("sed").get(), "src")).get(),
                        query.get()) != 0)
        gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
      return latency == ns(seconds);
    });
  };
  // The source's buffer, the hop, a frame and the allowance for computing.
  constexpr double kLeast = 0.01 + 0.16 + 0.04 + 0.1;
  EXPECT_TRUE(becomes(kLeast));
  const std::size_t messages = pipeline.heard("latency").size();
  gst::set_property(pipeline.child("sed").get(), "min-duration", ns(0.25));
  gst::set_property(pipeline.child("sed").get(), "classes", std::vector<std::string>());
  EXPECT_TRUE(becomes(kLeast + 0.4 + 0.12 + 0.25));
  EXPECT_TRUE(pipeline.wait_for("latency", messages + 1));
  pipeline.set_state(GST_STATE_NULL);
}

}  // namespace
}  // namespace sed::test
