#include <format>

#include "support/seeded.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

using testing::ContainsRegex;

/// With voice.wav, in which someone speaks from 3 s to 4.4 s.
class Examples : public testing::Test {
 protected:
  Examples() {
    std::vector<float> audio(to_samples(3));
    append(audio, training::read_audio("/usr/share/sounds/alsa/Front_Center.wav"));
    audio.resize(to_samples(5.5));
    training::write_wav(scratch_ / "voice.wav", audio);
  }

  Outcome shell(const std::string& command) const { return run(path_ + command, scratch_.path()); }

  Scratch scratch_;
  std::string path_ = std::format("PATH='{}':$PATH; ", (source_root() / "examples").native());
};

TEST_F(Examples, ReadTheBusFromCAndPython) {
  EXPECT_THAT(shell("example-bus voice.wav").out, ContainsRegex("^Speech at (2\\.9|3\\.[01])"));
  EXPECT_EQ(shell("events.py voice.wav").out, shell("example-bus voice.wav").out);
  EXPECT_EQ(shell("example-bus missing.wav").status, 1);
}

TEST_F(Examples, UseTheLibraryWithoutGStreamer) {
  const Outcome outcome = shell(
      "gst-launch-1.0 -q filesrc location=voice.wav ! wavparse ! audioconvert ! audio/x-raw,format=F32LE ! "
      "fdsink | example-library");
  EXPECT_THAT(outcome.out, ContainsRegex("^Speech starts at (2\\.9|3\\.[01]).*Speech ends at 4\\.[2-5]"));
  EXPECT_THAT(shell("ldd $(which example-library)").out,
              AllOf(HasSubstr("libsedcore"), Not(HasSubstr("gstreamer"))));
}

TEST_F(Examples, RecordOnlyWhileASoundLasts) {
  ASSERT_THAT(shell("example-record 'filesrc location=voice.wav ! wavparse' Speech talk.wav"), Succeeds());
  const std::vector<float> talk = training::read_audio(scratch_ / "talk.wav");
  EXPECT_THAT(to_seconds(std::ssize(talk)), AllOf(testing::Gt(1.1), testing::Lt(2.8)));  // with any hold
  EXPECT_GT(std::ranges::max(std::span(talk).first(to_samples(0.5))), 0.1F);
}

TEST_F(Examples, CaptionsKeepStepWithThePicture) {
  ASSERT_THAT(
      shell(
          "gst-launch-1.0 -q filesrc location=voice.wav ! wavparse ! flacenc ! matroskamux name=mux ! "
          "filesink location=film.mkv"
          " videotestsrc num-buffers=110 ! video/x-raw,width=160,height=120,framerate=20/1 ! jpegenc ! mux."),
      Succeeds());
  EXPECT_THAT(shell("captions.py film.mkv --no-window").out,
              ContainsRegex("^(2\\.9|3\\.[01]). \\[talking\\]\n4\\.[2-5]. \n$"));
}

TEST_F(Examples, APythonHostMayExitDuringInference) {
  scratch_.write("host.py", R"(import ctypes, gi
gi.require_version("Gst", "1.0")
from gi.repository import Gst
Gst.init(None)
pipeline = Gst.parse_launch("audiotestsrc wave=pink-noise ! sedbin status-interval=1000000000 " * 4)
pipeline.set_state(Gst.State.PLAYING)
for _ in range(20):
    pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.ELEMENT)
ctypes.CDLL(None).exit(0)
)");
  EXPECT_THAT(shell("for i in 1 2 3 4 5; do /usr/bin/python3 host.py || exit; done"), Succeeds());
}

}  // namespace
}  // namespace sed::test
