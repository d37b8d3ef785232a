#include "commands/camera.h"

#include <csignal>
#include <map>
#include <set>

#include "commands/with_tones.h"

namespace sed::test {
namespace {

TEST(Cameras, OneThatIsRestartedIsPickedUpAgainAndTheOthersNeverNotice) {
  Camera a_law;
  const Camera aac("avenc_aac ! rtpmp4gpay");
  const Camera opus("opusenc ! rtpopuspay");
  const Scratch scratch;
  Process monitor(
      std::format("exec gst-sed --model {} --class Low --hold 2 --format jsonl --scores scores {} {} {}",
                  tone_model(), a_law.uri(), aac.uri(), opus.uri()),
      scratch.path());
  ASSERT_TRUE(monitor.wait_for(R"("type":"onset")", 3)) << monitor.so_far().err;
  a_law.switch_off();
  ASSERT_TRUE(monitor.wait_for("reconnecting"));
  a_law.switch_on();
  ASSERT_TRUE(monitor.wait_for(R"("type":"onset")", 4));
  monitor.signal(SIGTERM);
  const Outcome outcome = monitor.finish();
  EXPECT_THAT(outcome, Succeeds());

  std::map<std::string, std::vector<std::string>> stories;
  for (const Json& line : outcome.json_lines()) {
    if (line["type"] == "offset") stories[line["stream"]].push_back(line["id"].dump());
    if (line.value("state", "") == "reconnecting") stories[line["stream"]].emplace_back("reconnecting");
  }
  EXPECT_THAT(stories[a_law.name()], ElementsAre("1", "reconnecting", "2"));
  EXPECT_THAT(stories[aac.name()], ElementsAre("1"));
  EXPECT_THAT(stories[opus.name()], ElementsAre("1"));
  const std::string files = run("ls scores", scratch.path()).out;
  EXPECT_EQ(lines_of(files).size(), 3U);
  EXPECT_THAT(outcome.out + outcome.err + files, Not(HasSubstr("s3cret")));
}

TEST(Cameras, OneConfigRunsTenWithTheirOwnSettings) {
  const Camera camera;
  const Scratch scratch;
  std::string config =
      std::format("model = '{}'\nformat = 'jsonl'\nclass = ['Low']\nhold = 2\n", tone_model());
  for (int i = 0; i < 10; ++i) {
    config += std::format("[[input]]\nname = 'camera {}'\nuri = '{}'\nthreshold = ['Low={}']\n", i,
                          camera.uri(), i < 7 ? 0.5 : 1);
  }
  scratch.write("cameras.toml", config);
  Process monitor("exec gst-sed --config cameras.toml", scratch.path());
  ASSERT_TRUE(monitor.wait_for("listening", 10)) << monitor.so_far().err;
  ASSERT_TRUE(monitor.wait_for(R"("type":"onset")", 7));
  monitor.signal(SIGTERM);
  std::set<std::string> heard;
  for (const Json& line : monitor.finish().json_lines()) {
    if (line["type"] == "offset") heard.insert(line["stream"].get<std::string>());
  }
  EXPECT_EQ(heard.size(), 7U);
  EXPECT_EQ(*heard.rbegin(), "camera 6");
}

class Rtsp : public WithTones {};

TEST_F(Rtsp, EventsHaveATimeAndAFrozenCameraStalls) {
  const Camera camera;
  Process monitor = start("--format jsonl --class Low --hold 2 " + camera.uri());
  ASSERT_TRUE(monitor.wait_for(R"("type":"onset")"));
  camera.freeze();
  ASSERT_TRUE(monitor.wait_for("reconnecting"));
  const Json offset = lines_of_type(monitor.so_far().out, "offset").at(0);
  EXPECT_EQ(offset["reason"], "stalled");
  EXPECT_TRUE(offset.contains("time"));
  monitor.signal(SIGTERM);
  EXPECT_THAT(monitor.finish(), Succeeds());
}

TEST_F(Rtsp, ACameraWithoutAudioIsNamedAndTriedAgain) {
  Camera camera("");
  const Process monitor = start(camera.uri());
  ASSERT_TRUE(monitor.wait_for("It sends no audio")) << monitor.so_far().err;
  camera.encoder = kALaw;
  camera.switch_on();
  EXPECT_TRUE(monitor.wait_for("onset"));
}

TEST_F(Rtsp, ASelfSignedCertificateNeedsItsOption) {
  const Camera camera(kALaw, "s3cret", write_certificate(scratch_.path()));
  const Process strict = start(camera.uri());
  const Process lenient = start("--insecure " + camera.uri());
  EXPECT_TRUE(lenient.wait_for("onset")) << lenient.so_far().err;
  EXPECT_TRUE(strict.wait_for("see --insecure")) << strict.so_far().err;
  EXPECT_THAT(strict.so_far().out, Not(HasSubstr("listening")));
}

TEST_F(Rtsp, APasswordMayHoldAnyCharacter) {
  const Camera camera(kALaw, "p@ss/w?r%41d#");
  scratch_.write("cameras.toml", std::format("[[input]]\nuri = '{}'\nuser = 'admin'\npassword = '{}'\n"
                                             "[[input]]\nuri = ' {}'\n[[input]]\nuri = '{}'\n",
                                             camera.name(), camera.password, camera.uri(),
                                             camera.uri("p%40ss%2Fw%3Fr%2541d%23")));
  const Process monitor = start("--config cameras.toml");
  EXPECT_TRUE(monitor.wait_for("listening", 3)) << monitor.so_far().err;
  EXPECT_THAT(monitor.so_far().out, AllOf(HasSubstr(camera.name() + " #3"), Not(HasSubstr("p@ss"))));
}

TEST_F(Rtsp, AWrongPasswordIsAnErrorThatDoesNotShowIt) {
  const Camera camera;
  const Outcome outcome = gst_sed("'" + camera.uri("gue55") + "?token=gue55'");
  EXPECT_THAT(outcome, FailsSaying(camera.name() + ": It refused the user or the password."));
  EXPECT_THAT(outcome.err, Not(HasSubstr("gue55")));
}

TEST_F(Rtsp, TwoSignalsAtOnceStopItCleanly) {
  const Camera camera;
  for (const int signal : {SIGTERM, SIGHUP}) {
    fs::remove_all(scratch_ / "scores");
    Process monitor = start("--format jsonl --class Low --hold 5 --scores scores " + camera.uri());
    ASSERT_TRUE(monitor.wait_for(R"("type":"onset")"));
    monitor.signal(signal);
    monitor.signal(SIGINT);  // two equal ones would be delivered as one
    const Outcome outcome = monitor.finish();
    EXPECT_THAT(outcome, Succeeds());
    EXPECT_EQ(outcome.json_lines().back()["reason"], "stopped");
    EXPECT_THAT(shell("cat scores/*.tsv").out, testing::StartsWith("onset\t"));
  }
}

/// With web_camera.py in its folder.
class Http : public WithTones {
 protected:
  std::string address(const std::string& path, const std::string& credentials = "") const {
    EXPECT_TRUE(server_.wait_for("\n"));
    return std::format("'http://{}127.0.0.1:{}/{}'", credentials, std::stoi(server_.so_far().out), path);
  }

  Process server_{
      std::format("exec python3 {}/tests/commands/web_camera.py p@ss/word", source_root().native()),
      scratch_.path()};
};

TEST_F(Http, AnEndlessStreamIsLiveAndItsLogIsKept) {
  record("b.wav", 1.5, {{kLow, 0.5, 1.5}});
  const std::string earlier = R"({"type":"earlier"})"
                              "\n";
  scratch_.write("log", earlier);
  const Process monitor = start("--class Low --output log " + address("live/b.wav"));
  ASSERT_TRUE(monitor.wait_for("It has stopped sending. Trying again."));
  ASSERT_TRUE(eventually([&] { return read("log").contains("reconnecting"); }));
  EXPECT_THAT(read("log"), testing::StartsWith(earlier));
  const Json offset = lines_of_type(read("log"), "offset").at(0);
  EXPECT_EQ(offset["reason"], "stalled");
  EXPECT_NEAR(offset["offset"], 1.5, kToneTolerance);
  EXPECT_TRUE(offset.contains("time"));
}

TEST_F(Http, AFileAndAFinishedPlaylistEnd) {
  ASSERT_THAT(shell("ffmpeg -v error -i a.wav -c:a mp2 -hls_time 1 -hls_playlist_type vod index.m3u8"),
              Succeeds());
  const Outcome outcome = gst_sed("--format jsonl --class Low " + address("index.m3u8") + " " +
                                  address("secret/a.wav", "admin:p@ss/word@"));
  EXPECT_THAT(outcome, Succeeds());
  const std::vector<Json> offsets = lines_of_type(outcome.out, "offset");
  ASSERT_EQ(offsets.size(), 2U) << outcome.out;
  for (const Json& offset : offsets) {
    EXPECT_NEAR(offset["onset"], 1, 0.2);
    EXPECT_FALSE(offset.contains("time"));
  }
}

TEST_F(Http, MonoAdpcmHasItsTrueTimesFromAServerAndFromAPipe) {
  record("b.wav", 9, {{kLow, 7, 8}});
  ASSERT_THAT(shell("ffmpeg -v error -i b.wav -c:a adpcm_ima_wav ima.wav"), Succeeds());
  const Outcome outcome = gst_sed("--format jsonl --class Low <(cat ima.wav) " + address("ima.wav"));
  const std::vector<Json> offsets = lines_of_type(outcome.out, "offset");
  ASSERT_EQ(offsets.size(), 2U) << outcome.out;
  for (const Json& offset : offsets) EXPECT_THAT(offset, IsOffset(offset["stream"], 7, 8));
}

TEST_F(Http, NoMoreOfAnAddressIsShownThanIsKnownToBeSafe) {
  std::string addresses;
  for (const char* path : {"a?pwd=hunter2", "user=admin&Password=hunter2", "user=admin_passwd=hunter2.wav",
                           "hunter2/stream", "live1/hunter2/b.mp3"})
    addresses += " " + address(path, "admin:hunter2@");
  const Outcome outcome = gst_sed(addresses + " rtsp:/admin:hunter2@127.0.0.1");
  EXPECT_EQ(lines_of(outcome.err).size(), 6U);
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace sed::test
