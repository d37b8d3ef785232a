#include <csignal>
#include <map>

#include "commands/camera.h"
#include "commands/mosquitto.h"
#include "commands/with_tones.h"

namespace sed::test {
namespace {

constexpr const char* kLogin = "mqtt-id = 'pi'\nmqtt-user = 'gst-sed'\nmqtt-password = 'secret'\n";

class Mqtt : public WithTones {
 protected:
  /// One input, named "hall".
  void configure(const std::string& uri, const std::string& settings = "") const {
    scratch_.write("home.toml",
                   std::format("mqtt = 'mqtt://{}'\n{}{}\n[[input]]\nname = 'hall'\nuri = '{}'\n",
                               broker_.address(), kLogin, settings, uri));
  }

  /// It prints "TOPIC PAYLOAD" lines, and has subscribed on return.
  std::unique_ptr<Process> watch() const {
    EXPECT_THAT(shell(broker_.client("mosquitto_pub") + "-r -t ready -m yes"), Succeeds());
    auto watcher = std::make_unique<Process>(broker_.client("mosquitto_sub") + "-v -t '#'", ".");
    EXPECT_TRUE(watcher->wait_for("ready yes"));
    return watcher;
  }

  static std::vector<std::string> payloads(const Process& watcher, const std::string& topic) {
    std::vector<std::string> found;
    for (const std::string& line : lines_of(watcher.so_far().out)) {
      if (line.starts_with(topic + " ")) found.push_back(line.substr(topic.size() + 1));
    }
    return found;
  }

  Mosquitto broker_;
};

TEST_F(Mqtt, SensorsExistBeforeAnySoundAndAreAnnouncedAgainToHomeAssistant) {
  Camera camera;
  camera.switch_off();
  configure(camera.uri(), "hold = 2");
  const auto watcher = watch();
  Process monitor = start("--config home.toml");
  ASSERT_TRUE(watcher->wait_for("/availability online"));
  const std::string topic = "homeassistant/binary_sensor/gst-sed_pi_hall/Low/config";
  const Json config = Json::parse(payloads(*watcher, topic).at(0));
  EXPECT_EQ(config["name"], "Low");
  EXPECT_EQ(config["unique_id"], "gst-sed_pi_hall_sound_Low");
  EXPECT_EQ(config["device"]["name"], "hall");
  EXPECT_EQ(config["availability_mode"], "all");
  EXPECT_THAT(watcher->so_far().out, HasSubstr(R"("name":"High, \"shrill\"")"));
  const std::string process = config["availability"][0]["topic"];
  const std::string input = config["availability"][1]["topic"];
  EXPECT_THAT(payloads(*watcher, config["state_topic"]), ElementsAre("OFF"));
  EXPECT_THAT(payloads(*watcher, input), ElementsAre("offline"));

  camera.switch_on();
  ASSERT_TRUE(watcher->wait_for("gst-sed/pi/hall/sound/Low ON"));
  EXPECT_EQ(payloads(*watcher, input).back(), "online");
  EXPECT_THAT(payloads(*watcher, "gst-sed/pi/hall/level"), Not(IsEmpty()));
  shell(broker_.client("mosquitto_pub") + "-t homeassistant/status -m online");
  EXPECT_TRUE(watcher->wait_for(topic, 2));

  monitor.signal(SIGKILL);
  ASSERT_TRUE(watcher->wait_for(process + " offline"));
  // The next run clears the sensor that the crash left on, and removes that of a class which it lacks.
  camera.switch_off();
  const Process next = start("--config home.toml --class Low");
  EXPECT_TRUE(watcher->wait_for("/config (null)"));
  EXPECT_EQ(payloads(*watcher, config["state_topic"]).back(), "OFF");
}

TEST_F(Mqtt, EachEventIsPublishedAndThenItsClip) {
  configure("a.wav", "clips = 'clips'");
  const auto watcher = watch();
  ASSERT_THAT(gst_sed("--config home.toml"), Succeeds());
  ASSERT_TRUE(watcher->wait_for(R"("type":"clip")"));
  const std::vector<std::string> events = payloads(*watcher, "gst-sed/pi/hall/event");
  ASSERT_THAT(events,
              ElementsAre(HasSubstr(R"("type":"onset")"), HasSubstr(R"("type":"offset")"), testing::_));
  EXPECT_TRUE(fs::exists(Json::parse(events[2])["location"].get<std::string>()));
}

TEST_F(Mqtt, EventsWaitThroughAnOutageWhileStatesDoNot) {
  Camera camera;
  configure(camera.uri(), "hold = 2\nclass = 'Low'");
  broker_.switch_off();
  Process monitor = start("--config home.toml");
  ASSERT_TRUE(monitor.wait_for("onset"));
  camera.switch_off();
  ASSERT_TRUE(monitor.wait_for("reconnecting"));
  monitor.signal(SIGSTOP);
  broker_.switch_on();
  const auto watcher = watch();
  monitor.signal(SIGCONT);
  ASSERT_TRUE(watcher->wait_for(R"("type":"offset")"));
  EXPECT_EQ(payloads(*watcher, "gst-sed/pi/hall/event").size(), 2U);
  EXPECT_THAT(payloads(*watcher, "gst-sed/pi/hall/sound/Low"), ElementsAre("OFF"));

  broker_.switch_off();
  broker_.switch_on();
  EXPECT_TRUE(watch()->wait_for("homeassistant/binary_sensor/"));
}

TEST_F(Mqtt, EventsThatNeverArriveAreCounted) {
  configure("a.wav");
  broker_.switch_off();
  const Outcome outcome = gst_sed("--config home.toml");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("offset"));
  EXPECT_THAT(outcome.err, HasSubstr("2 events were dropped"));
}

TEST_F(Mqtt, AWrongPasswordOrCertificateIsAnError) {
  EXPECT_THAT(gst_sed("a.wav --mqtt mqtt://gst-sed:gue55@" + broker_.address()),
              FailsSaying("mqtt://" + broker_.address() + ": It refused the user or the password."));
  const Mosquitto secure(write_certificate(scratch_.path()));
  const std::string command = "a.wav --mqtt mqtts://gst-sed:secret@" + secure.address();
  EXPECT_THAT(gst_sed(command), FailsSaying("certificate is not trusted"));
  EXPECT_THAT(gst_sed(command + " --mqtt-ca self.pem"), Succeeds());
}

TEST_F(Mqtt, AFailedLogStopsNothing) {
  const Camera camera;
  configure(camera.uri());
  const auto watcher = watch();
  const Process monitor = start("--config home.toml --output /dev/full");
  EXPECT_TRUE(monitor.wait_for("No space left"));
  EXPECT_TRUE(watcher->wait_for("sound/Low ON"));
}

}  // namespace
}  // namespace sed::test
