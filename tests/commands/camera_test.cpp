#include "commands/camera.h"

#include <csignal>
#include <map>
#include <set>

#include "support/models.h"

namespace sed::test {
namespace {

TEST(Cameras, OneThatIsRestartedIsPickedUpAgainAndTheOthersNeverNotice) {
  Camera a_law("alawenc ! rtppcmapay");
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
  const Camera camera("alawenc ! rtppcmapay");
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

TEST(Cameras, AWrongPasswordIsAnErrorThatDoesNotShowIt) {
  const Camera camera("alawenc ! rtppcmapay");
  const Outcome outcome = run("gst-sed '" + camera.uri("gue55") + "?token=gue55'");
  EXPECT_THAT(outcome, FailsSaying(camera.name() + ": "));
  EXPECT_THAT(outcome.err, Not(HasSubstr("gue55")));
}

}  // namespace
}  // namespace sed::test
