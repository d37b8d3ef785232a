// sedbin inside other people's pipelines.

#include <malloc.h>

#include <format>
#include <print>
#include <thread>

#include "elements/rig.h"
#include "elements/signs_of_life.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

class Hosts : public testing::Test {
 protected:
  Hosts() { training::write_wav(path("in.wav"), tones(60, {{kLow, 0.3, 0.7}, {kLow, 37, 38}})); }

  std::string path(const std::string& name) const { return scratch_ / name; }
  std::string file() const { return "filesrc location=" + path("in.wav") + " ! decodebin"; }

  static double position_of(const Pipeline& pipeline) {
    gint64 position = -1;
    gst_element_query_position(pipeline.get(), GST_FORMAT_TIME, &position);
    return static_cast<double>(position) / GST_SECOND;
  }

  Scratch scratch_;
};

TEST_F(Hosts, AConverterGetsTheSameBitsAndMissesNoEvent) {
  const auto convert = [&](const std::string& middle, std::size_t events) {
    Pipeline pipeline(
        std::format("{} ! audioconvert dithering=none ! audioresample ! audio/x-raw,rate=44100,channels=2 ! "
                    "{} ! wavenc ! filesink location={}",
                    file(), middle, path("out.wav")));
    EXPECT_EQ(pipeline.play_to_end(), "");
    EXPECT_EQ(pipeline.events().size(), events) << middle;
    pipeline.set_state(GST_STATE_NULL);
    return read_file(path("out.wav"));
  };
  const std::string plain = convert("identity", 0);
  EXPECT_TRUE(convert("sedbin model=MODEL", 2) == plain);
  EXPECT_TRUE(convert("sedbin model=MODEL read-ahead=3000000000", 2) == plain);
  EXPECT_TRUE(convert("tee name=t ! queue ! sedbin model=MODEL t. ! queue", 2) == plain);
}

TEST_F(Hosts, TheAnalysisDoesNotSteerNegotiation) {
  const auto negotiated = [](const std::string& middle) {
    const Pipeline pipeline("audiotestsrc ! " + middle + " ! fakesink name=out");
    EXPECT_TRUE(pipeline.set_state(GST_STATE_PAUSED));
    const auto pad = own(gst_element_get_static_pad(pipeline.child("out").get(), "sink"));
    return std::string(own(gst_caps_to_string(own(gst_pad_get_current_caps(pad.get())).get())).get());
  };
  EXPECT_EQ(negotiated("sedbin model=MODEL"), negotiated("identity"));
  EXPECT_EQ(negotiated("tee name=t ! queue ! sedbin model=MODEL t. ! queue"), negotiated("identity"));
}

TEST_F(Hosts, LivePlaybackGainsNoLatencyWhileTheElementsReportTheirs) {
  const auto latency_of = [](auto ask) {
    const auto query = own(gst_query_new_latency());
    GstClockTime latency = GST_CLOCK_TIME_NONE;
    if (eventually([&] { return ask(query.get()) != 0; }))
      gst_query_parse_latency(query.get(), nullptr, &latency, nullptr);
    return latency;
  };
  const Pipeline pipeline(
      "audiotestsrc is-live=true samplesperbuffer=160 ! audio/x-raw,rate=16000 ! sedbin model=MODEL ! "
      "fakesink sync=true processing-deadline=0");
  ASSERT_TRUE(pipeline.set_state(GST_STATE_PLAYING));
  EXPECT_EQ(latency_of([&](GstQuery* query) { return gst_element_query(pipeline.get(), query); }), ns(0.01));
  const auto pad = own(gst_element_get_static_pad(pipeline.child("filter").get(), "src"));
  // The source's buffer, half a transform, the hop, the rest, and the slowest class's look-ahead and half
  // median.
  EXPECT_EQ(latency_of([&](GstQuery* query) { return gst_pad_query(pad.get(), query); }),
            ns(0.01 + 0.016 + 0.16 + 0.8 + 0.4 + 0.12));
}

TEST_F(Hosts, InPlaybinPositionAndSeeksAreThePlayers) {
  // Without soft-volume, whose element playbin leaks.
  const Pipeline player(std::format(
      "playbin flags=audio uri=file://{} audio-filter=\"sedbin name=sed model=MODEL\" audio-sink=\"fakesink "
      "name=out sync=true\"",
      path("in.wav")));
  ASSERT_TRUE(player.set_state(GST_STATE_PAUSED));
  std::atomic<int> flushes = 0;
  const auto count = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer total) {
    *static_cast<std::atomic<int>*>(total) +=
        static_cast<int>(GST_PAD_PROBE_INFO_EVENT(info)->type == GST_EVENT_FLUSH_STOP);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(own(gst_element_get_static_pad(player.child("out").get(), "sink")).get(),
                    GST_PAD_PROBE_TYPE_EVENT_FLUSH, count, &flushes, nullptr);
  ASSERT_TRUE(gst_element_seek_simple(player.get(), GST_FORMAT_TIME,
                                      static_cast<GstSeekFlags>(GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE),
                                      ns(36.5)));
  ASSERT_TRUE(player.set_state(GST_STATE_PAUSED));
  EXPECT_EQ(flushes, 1);
  EXPECT_NEAR(position_of(player), 36.5, 0.05);

  ASSERT_TRUE(player.set_state(GST_STATE_PLAYING));
  ASSERT_TRUE(player.wait_for("sed-offset"));
  const Heard event = player.heard("sed-offset")[0];
  EXPECT_THAT(event, IsEvent("Low", 37, 38, "ended"));
  EXPECT_NEAR(event.seconds("running-time"), event.start - 36.5, 1e-3);
  const double position = position_of(player);
  EXPECT_LE(position - 36.5,
            static_cast<double>(gst_element_get_current_running_time(player.get())) / GST_SECOND + 0.05);
  player.set_state(GST_STATE_NULL);
}

TEST_F(Hosts, AsTheOnlySinkItCarriesSeeksAndKeepsTheLastEventsOfASegment) {
  Pipeline pipeline(file() + " ! sedbin model=MODEL");
  ASSERT_TRUE(pipeline.set_state(GST_STATE_PAUSED));
  ASSERT_TRUE(gst_element_seek(pipeline.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                               ns(30), GST_SEEK_TYPE_SET, ns(37.5)));
  EXPECT_EQ(pipeline.play_to_end(), "");
  EXPECT_THAT(pipeline.events(), testing::Contains(IsEvent("Low", 37, 37.5, "eos")));
}

/// Holds up a rig's scores, as a slow model would, until it goes.
class Jam {
 public:
  explicit Jam(const Pipeline& pipeline)
      : pad_(gst_element_get_static_pad(pipeline.child("ensemble").get(), "src")),
        probe_(gst_pad_add_probe(
            pad_.get(), static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER),
            nullptr, nullptr, nullptr)) {}
  Jam(const Jam&) = delete;
  Jam& operator=(const Jam&) = delete;
  ~Jam() { gst_pad_remove_probe(pad_.get(), probe_); }

 private:
  Owned<GstPad> pad_;
  gulong probe_;
};

TEST(Overload, ALiveSourceNeverWaitsAndTheStreamRecovers) {
  Rig rig("classes=<Low> stall-timeout=0", true);
  const auto stat = [&](const char* name) {
    return gst::field<guint64>(rig.stats().get(), name).value_or(0);
  };
  {
    const Jam jam(rig);
    rig.play(tones(30, {}));
    EXPECT_LE(stat("lag"), ns(4.5));
    EXPECT_GE(stat("skipped"), ns(25));
    EXPECT_THAT(rig.warnings(), ElementsAre(HasSubstr("too slow")));

    Rig neighbour;
    neighbour.play(tones(3, {{kLow, 1, 2}}));
    EXPECT_THAT(neighbour.finish(), ElementsAre(IsEvent("Low", 1, 2, "ended")));
  }
  ASSERT_TRUE(eventually([&] { return stat("lag") == 0; }));
  rig.play_at(30, tones(1.5, {{kLow, 0.5, 1}}));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 30.5, 31, "ended")));
}

TEST_F(Hosts, PlaybackOfAFileGoesOnWhileTheAnalysisIsStuck) {
  const Pipeline player(file() + " ! sedbin model=MODEL max-lag=300000000 ! fakesink sync=true");
  ASSERT_TRUE(player.set_state(GST_STATE_PAUSED));
  const Jam jam(player);
  ASSERT_TRUE(player.set_state(GST_STATE_PLAYING));
  EXPECT_TRUE(eventually([&] { return position_of(player) > 1.5 && !player.warnings().empty(); }));
}

TEST(Overload, AFlushInterruptsAWaitingSource) {
  Rig rig;
  const Jam jam(rig);
  GstFlowReturn flow = GST_FLOW_OK;
  std::jthread source([&] { flow = rig.push(tones(30, {}), 0); });
  ASSERT_TRUE(eventually([&] { return gst::field<guint64>(rig.stats().get(), "lag") >= ns(2); }));
  rig.send(gst_event_new_flush_start());
  source.join();
  EXPECT_EQ(flow, GST_FLOW_FLUSHING);
  EXPECT_EQ(gst::field<guint64>(rig.stats().get(), "skipped"), 0U);
}

TEST(Overload, AWaitingElementSleeps) {
  Rig rig;
  const Jam jam(rig);
  std::jthread source([&] { rig.push(tones(30, {}), 0); });
  ASSERT_TRUE(eventually([&] { return gst::field<guint64>(rig.stats().get(), "lag") >= ns(2); }));
  const std::int64_t before = signs_of_life();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_LT(signs_of_life() - before, 1000);  // a wait that spins gives a million
  rig.send(gst_event_new_flush_start());
}

struct Footprint {
  std::ptrdiff_t threads = std::distance(fs::directory_iterator("/proc/self/task"), {});
  std::ptrdiff_t descriptors = std::distance(fs::directory_iterator("/proc/self/fd"), {});
  std::size_t bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
};

void expect_level(const std::function<void(int)>& repeat, int count) {
  for (int i = 0; i < count / 5; ++i) repeat(i);
  const Footprint before;
  for (int i = count / 5; i < count; ++i) repeat(i);
  const Footprint after;
  EXPECT_LE(after.threads, before.threads + 4);
  EXPECT_LE(after.descriptors, before.descriptors);
  EXPECT_LE(after.bytes, before.bytes + 1'000'000);
  std::println("{} rounds: {:+} kB, {:+} threads", count,
               static_cast<std::ptrdiff_t>(after.bytes - before.bytes) / 1000,
               after.threads - before.threads);
}

TEST(Growth, LevelsOffOverStartsAndStops) {
  Pipeline pipeline("audiotestsrc freq=200 num-buffers=20 ! sedbin model=MODEL post-messages=false");
  const auto cycle = [&](int /*round*/) {
    ASSERT_EQ(pipeline.play_to_end(), "");
    pipeline.set_state(GST_STATE_NULL);
  };
  expect_level(cycle, 500);
}

TEST(Growth, LevelsOffOverDiscontinuities) {
  Rig rig("post-messages=false location=/dev/null");
  const std::vector<float> tone = tones(0.3, {{kLow, 0, 1}});
  expect_level([&](int round) { rig.push(tone, ns(5.0 * round)); }, 10'000);
}

// With SED_TEST_ROUNDS=168 this is a week.
TEST(Growth, LevelsOffOverAnEventThatNeverEnds) {
  Rig rig("classes=<Low>");
  const std::vector<float> tone = tones(10, {{kLow, -1, 11}});
  expect_level([&](int round) { rig.push(tone, ns(10.0 * round)); }, rounds(360));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 0, 10 * rounds(360), "eos")));
}

}  // namespace
}  // namespace sed::test
