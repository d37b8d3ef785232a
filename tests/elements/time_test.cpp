// A sound is reported at its time, whatever the timestamps and the format.

#include <format>

#include "elements/rig.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

const std::vector<float>& beep_at_37() {
  static const std::vector<float> kAudio = tones(40, {{kLow, 37, 38}});
  return kAudio;
}

TEST(Time, BuffersOfOneSampleAPrimeAndAllGiveTheSameEvents) {
  const std::vector<float> audio = tones(4, {{kLow, 0.5, 1.5}, {kHigh, 1, 3}});
  std::vector<std::vector<std::string>> results;
  for (const std::size_t size : {std::size_t{1}, std::size_t{1009}, audio.size()}) {
    Rig rig("stream-name=same");
    for (std::size_t i = 0; i < audio.size(); i += size) {
      rig.push(std::span(audio).subspan(i, std::min(size, audio.size() - i)),
               gst::to_time(static_cast<Samples>(i)));
    }
    const std::vector<Heard> events = rig.finish();
    EXPECT_THAT(events, ElementsAre(IsEvent("Low", 0.5, 1.5, "ended"), IsEvent(kShrill, 1, 3, "ended")));
    std::vector<std::string>& texts = results.emplace_back();
    for (const Heard& event : events)
      texts.emplace_back(own(gst_structure_to_string(event.fields.get())).get());
  }
  EXPECT_THAT(results, testing::Each(results[0]));
}

TEST(Time, FollowsALargeFirstTimestamp) {
  Rig rig;
  rig.play_at(180'678, beep_at_37());
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 180'715, 180'716, "ended")));
}

TEST(Time, CountsSamplesWithoutTimestamps) {
  Rig rig;
  rig.play(beep_at_37(), [](double /*time*/) { return GST_CLOCK_TIME_NONE; });
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 37, 38, "ended")));
}

TEST(Time, JitterBreaksNoEvent) {
  for (const int rate : {16'000, 48'000}) {
    Rig rig;
    rig.set_format(rate);
    std::mt19937 random(rate);
    rig.play(tones(40, {{kLow, 2, 37}}, rate),
             [&](double time) { return ns(1 + time + std::uniform_real_distribution(-0.02, 0.02)(random)); });
    EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 3, 38, "ended"))) << rate;
  }
}

// With SED_TEST_ROUNDS=144 this is 100 ppm over 24 hours.
TEST(Time, FollowsADriftingClockWithoutABreak) {
  const int seconds = rounds(600);
  for (const double drift : {8.64, -8.64}) {
    Rig rig;
    const double pace = 1 + drift / std::max(seconds, 8640);
    const std::vector<float> tone = tones(0.5, {{kLow, -1, 9}});
    for (int i = 0; i < 2 * seconds; ++i) rig.push(tone, ns(0.5 * i * pace));
    EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 0, seconds * pace, "eos")));
  }
}

TEST(Time, BridgesAShortHoleAsSilence) {
  Rig rig("hold=1000000000");
  rig.play(tones(2, {{kLow, 1, 9}}));
  rig.play_at(2.5, tones(2, {{kLow, -1, 1}}));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 1, 3.5, "ended")));
}

TEST(Time, EndsEventsAtALongHoleOrAJumpBack) {
  for (const double resumed : {57.0, 10.0}) {
    Rig rig("classes=<Low>");
    rig.play_at(50, tones(2, {{kLow, 1, 9}}));
    rig.play_at(resumed, tones(2, {{kLow, -1, 1}}));
    EXPECT_THAT(rig.finish(),
                ElementsAre(IsEvent("Low", 51, 52, "gap"), IsEvent("Low", resumed, resumed + 1, "ended")));
  }
}

TEST(Time, GapsAreSilenceAndTimeAdvances) {
  Rig rig("classes=<Low>");
  rig.play(tones(2, {{kLow, 1, 9}}));
  rig.send(gst_event_new_gap(ns(2), ns(30)));
  rig.push(tones(5, {{kLow, -1, 9}}), ns(32), GST_BUFFER_FLAG_GAP);
  rig.play_at(37, tones(2, {{kLow, 0, 1}}));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 1, 2, "ended"), IsEvent("Low", 37, 38, "ended")));
}

TEST(Time, APlaybackRateChangesOnlyTheRunningTime) {
  Rig rig;
  rig.start_segment(0, 2);
  rig.play(beep_at_37());
  const std::vector<Heard> events = rig.finish();
  ASSERT_THAT(events, ElementsAre(IsEvent("Low", 37, 38, "ended")));
  EXPECT_DOUBLE_EQ(events[0].seconds("running-time"), events[0].start / 2);
  EXPECT_DOUBLE_EQ(events[0].seconds("end-running-time"), events[0].end / 2);
  EXPECT_NEAR(events[0].seconds("duration"), events[0].end - events[0].start, 1e-9);
}

TEST(Time, ReversePlaybackIsNotAnalysed) {
  Rig rig;
  rig.start_segment(0, -1);
  EXPECT_EQ(rig.push(beep_at_37(), 0), GST_FLOW_OK);
  EXPECT_THAT(rig.finish(), IsEmpty());
}

TEST(Formats, AnyRateAndSampleFormat) {
  const Scratch scratch;
  training::write_wav(scratch / "in.wav", tones(3, {{kLow, 1, 2}}));
  for (const char* caps :
       {"rate=8000,format=S16BE", "rate=11025,format=U8", "rate=44100,format=S24LE,channels=2",
        "rate=48000,format=F32LE,channels=6", "rate=96000,format=F64LE,channels=2,layout=non-interleaved",
        "rate=192000,format=S32LE"}) {
    Pipeline pipeline(
        std::format("filesrc location={} ! wavparse ! audioresample ! audioconvert dithering=none ! "
                    "audio/x-raw,{} ! sedbin model=MODEL",
                    (scratch / "in.wav").native(), caps));
    ASSERT_EQ(pipeline.play_to_end(), "") << caps;
    EXPECT_THAT(pipeline.events(), ElementsAre(IsEvent("Low", 1, 2, "ended"))) << caps;
  }
}

TEST(Formats, ChannelsWithoutPositionsInAnyPolarity) {
  const auto listen = [](const std::vector<float>& gains, const std::string& properties = "") {
    Rig rig(properties, false, static_cast<int>(gains.size()));
    rig.set_format(48'000, static_cast<int>(gains.size()));
    std::vector<float> samples;
    for (const float sample : tones(3, {{kLow, 1, 2}}, 48'000)) {
      for (const float gain : gains) samples.push_back(gain * sample);
    }
    rig.play(samples);
    return rig.finish();
  };
  EXPECT_THAT(listen({1, -1}), ElementsAre(IsEvent("Low", 1, 2, "ended")));
  EXPECT_THAT(listen({0, 0, 0, 0, 0, 1, 0, 0}), ElementsAre(IsEvent("Low", 1, 2, "ended")));
  EXPECT_THAT(listen({0, 1, 0}, "channel=1"), ElementsAre(IsEvent("Low", 1, 2, "ended")));
  EXPECT_THAT(listen({0, 1, 0}, "channel=2"), IsEmpty());
}

TEST(Formats, CapsMayChangeMidStream) {
  Rig rig("classes=<Low>");
  rig.play(tones(2, {{kLow, 1, 9}}));
  rig.set_format(8000, 2);
  rig.play_at(2, tones(3, {{kLow, 1, 2}}, 16'000));  // as two channels at half the rate
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 1, 2, "reset"), IsEvent("Low", 3, 4, "ended")));
}

TEST(Formats, InvalidSamplesAreWarnedOfOnce) {
  std::vector<float> audio = tones(3, {{kLow, 1, 2}});
  audio[100] = audio[40'000] = std::numeric_limits<float>::quiet_NaN();
  Rig rig;
  rig.play(audio);
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 1, 2, "ended")));
  EXPECT_THAT(rig.warnings(), ElementsAre(HasSubstr("NaN")));
}

}  // namespace
}  // namespace sed::test
