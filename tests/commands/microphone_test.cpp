#include <csignal>
#include <format>

#include "commands/sound_server.h"
#include "support/models.h"
#include "support/seeded.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

class Microphone : public testing::Test {
 protected:
  Process start(const std::string& command) const {
    return {server_.environment() + "exec " + command, scratch_.path()};
  }

  Scratch scratch_;
  SoundServer server_;
};

TEST_F(Microphone, ReportsAVoiceWhileItPlays) {
  std::vector<float> audio = training::read_audio("/usr/share/sounds/alsa/Front_Center.wav");
  audio.resize(to_samples(100));
  training::write_wav(scratch_ / "voice.wav", audio);
  Process listener = start("gst-sed --format jsonl mic");
  ASSERT_TRUE(listener.wait_for("listening"));
  const Process player = start("paplay voice.wav");
  EXPECT_TRUE(listener.wait_for(R"("label":"Speech")"));
  listener.signal(SIGINT);
  const Outcome outcome = listener.finish();
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.json_lines().back()["time"].get<std::string>(),
              testing::MatchesRegex("20..-..-..T..:..:..\\....Z"));
}

TEST_F(Microphone, CtrlCClosesTheOpenEventInTheLog) {
  training::write_wav(scratch_ / "long.wav", tones(100, {{kLow, 0, 100}}));
  const Process player = start("paplay long.wav");
  ASSERT_THAT(start("gst-sed --list-mics").finish().out, HasSubstr("mic:room.monitor\t"));
  scratch_.write("log", "{}\n");
  const auto log = [&] { return Outcome{.out = read_file(scratch_ / "log")}.json_lines(); };
  Process listener = start(std::format(
      "gst-sed --model {} --class Low --hold 5 --format jsonl --output log mic:room.monitor", tone_model()));
  ASSERT_TRUE(eventually([&] { return log().back()["type"] == "onset"; }));
  listener.signal(SIGINT);
  EXPECT_THAT(listener.finish(), Succeeds());
  EXPECT_EQ(log().front(), Json::object());
  EXPECT_EQ(log().back()["reason"], "stopped");

  Process launch = start(
      std::format("gst-launch-1.0 -e pulsesrc ! sedbin model={} classes='<Low>' hold=5000000000 location=-",
                  tone_model()));
  ASSERT_TRUE(launch.wait_for("onset"));
  launch.signal(SIGINT);
  EXPECT_THAT(launch.finish().out, HasSubstr(", eos\n"));
}

TEST_F(Microphone, OnATerminalAMeterTellsSilenceFromSound) {
  const Process terminal = start(std::format("script -qfc 'gst-sed --model {} mic' /dev/null", tone_model()));
  ASSERT_TRUE(terminal.wait_for("no signal"));
  training::write_wav(scratch_ / "long.wav", tones(100, {{kLow, 0, 100}}));
  const Process player = start("paplay long.wav");
  EXPECT_TRUE(terminal.wait_for("[###########.....]  -23 dBFS  \033[7m Low \033[0m  0.95 Low"));
}

TEST_F(Microphone, OneThatIsNamedIsWaitedForAndNotSwappedForAnother) {
  const std::string plug_in = "pactl load-module module-null-sink sink_name=usb norewinds=1";
  const std::string module = start(plug_in).finish().out;
  const Process listener = start("gst-sed mic:usb.monitor");
  ASSERT_TRUE(listener.wait_for("listening"));
  ASSERT_THAT(start("pactl unload-module " + module).finish(), Succeeds());
  ASSERT_TRUE(listener.wait_for("Unknown microphone")) << listener.so_far().err;
  ASSERT_THAT(start(plug_in).finish(), Succeeds());
  EXPECT_TRUE(listener.wait_for("listening", 2));
}

TEST_F(Microphone, IsTriedAgainWhenLostButMustBeThereAtFirst) {
  EXPECT_THAT(start("gst-sed mic:attic").finish().err, HasSubstr("Unknown microphone \"attic\""));
  const Process listener = start("gst-sed mic:room.monitor");
  ASSERT_TRUE(listener.wait_for("listening"));
  server_.kill();
  ASSERT_TRUE(listener.wait_for("reconnecting"));
  server_.start();
  EXPECT_TRUE(listener.wait_for("listening", 2));
}

}  // namespace
}  // namespace sed::test
