#include <chrono>
#include <csignal>
#include <map>

#include "commands/camera.h"
#include "commands/with_tones.h"

namespace sed::test {
namespace {

using testing::ContainsRegex;
using testing::Pair;
using testing::StartsWith;

class Clock : public WithTones {
 protected:
  /// For each file, the second in which its tone began, or "none".
  static std::map<std::string, std::string> times_in(const Outcome& outcome) {
    std::map<std::string, std::string> times;
    for (const Json& line : lines_of_type(outcome.out, "onset"))
      times[line["stream"]] = line.value("time", "none").substr(0, 19);
    return times;
  }
  void record_tone(const std::string& name) const { record(name, 1, {{kLow, 0.4, 0.8}}); }
};

TEST_F(Clock, ATimeInANameCountsUnlessItIsAmbiguous) {
  const std::map<std::string, std::string> expected{
      {"in/20261214_223000.wav", "2026-12-14T21:30:00"},
      {"in/REC 2026-07-14 22.30.05.wav", "2026-07-14T20:30:05"},
      {"in/14-12-2026_22-30-00.wav", "2026-12-14T21:30:00"},
      {"in/20261215/010203.wav", "2026-12-15T00:02:03"},
      {"in/20261214T223000Z.wav", "2026-12-14T22:30:00"},
      {"in/door_Dog_20261214T223000-0500.wav", "2026-12-15T03:30:00"},
      {"in/ZOOM0001.wav", "none"},
      {"in/03-04-2026_22-30-00.wav", "none"},
      {"in/261214_223000.wav", "none"},
      {"in/20260329_023000.wav", "none"},
      {"in/20261025_023000.wav", "none"}};
  for (const auto& entry : expected) record_tone(entry.first);
  const Outcome outcome = gst_sed("--format jsonl --timezone Europe/Berlin in");
  EXPECT_EQ(times_in(outcome), expected);
  EXPECT_THAT(lines_of(outcome.err),
              testing::UnorderedElementsAre(HasSubstr("several ways"), HasSubstr("several ways"),
                                            HasSubstr("went forward"), HasSubstr("went back")));
}

TEST_F(Clock, MetadataBeatsTheNameAndTheOptionBeatsBoth) {
  record_tone("20200101_000000.wav");
  const std::string guano = "GUANO|Version: 1.0\nTimestamp: 2026-12-14T22:30:00+02:00\n";
  scratch_.write("in/guano.wav", read("20200101_000000.wav") + "guan" + static_cast<char>(guano.size()) +
                                     std::string(3, '\0') + guano);
  ASSERT_THAT(
      shell("ffmpeg -v error -i 20200101_000000.wav -write_bext 1 -metadata origination_date=2026-12-14 "
            "-metadata origination_time=22:30:00 in/20200101_000000.wav -metadata "
            "comment='Recorded at 22:30:00 14/12/2026 (UTC-3) by AudioMoth 24' in/moth.wav"),
      Succeeds());
  EXPECT_THAT(
      times_in(gst_sed("--format jsonl --timezone UTC in")),
      ElementsAre(Pair("in/20200101_000000.wav", "2026-12-14T22:30:00"),
                  Pair("in/guano.wav", "2026-12-14T20:30:00"), Pair("in/moth.wav", "2026-12-15T01:30:00")));
  EXPECT_THAT(
      times_in(gst_sed("--format jsonl --timezone Asia/Tokyo --start '2027-01-02 12:00' in/moth.wav")),
      ElementsAre(Pair("in/moth.wav", "2027-01-02T03:00:00")));
  EXPECT_THAT(gst_sed("--timezone Asia/Tokyo in/moth.wav").out,
              ContainsRegex(" 0\\.[34]. s  onset   Low .*, at 2026-12-15 10:30:00\n"));
  EXPECT_THAT(gst_sed("--start yesterday a.wav"), FailsSaying("must be a time"));
  EXPECT_THAT(gst_sed("--timezone Mars a.wav"), FailsSaying("Unknown time zone"));
}

TEST_F(Clock, AnEpisodeCrossesFromOneFileToTheNextAndIntoSummerTime) {
  record("in/20260329_015955.wav", 5, {{kLow, 3.5, 4.5}});
  record("in/20260329_030000.wav", 5, {{kLow, 0.5, 1.5}});
  record("in/20260329_040000.wav", 5, {{kLow, 0.5, 1.5}});
  ASSERT_THAT(gst_sed("--timezone Europe/Berlin --hold 2 --join --scores scores --output low.csv in"),
              Succeeds());
  EXPECT_THAT(
      lines_of(read("low.csv")),
      ElementsAre(testing::_,
                  StartsWith("in/20260329_015955.wav,Low,2026-03-29 01:59:58,2026-03-29 03:00:01,1,"),
                  StartsWith("in/20260329_040000.wav,Low,2026-03-29 04:00:00,2026-03-29 04:00:01,2,")));
  EXPECT_EQ(lines_of(shell("ls scores").out).size(), 3U);
}

TEST_F(Clock, TheRepeatedHourIsSettledByTheFileBefore) {
  record("in/20261025_015958.wav", 2, {});
  record_tone("in/20261025_020000.wav");
  EXPECT_THAT(times_in(gst_sed("--format jsonl --timezone Europe/Berlin in")),
              ElementsAre(Pair("in/20261025_020000.wav", "2026-10-25T00:00:00")));
}

class Clips : public WithTones {};

TEST_F(Clips, AreNamedByTheTimeOfTheirSoundAndMayLieInTwoFiles) {
  record("in/20261214_223000.wav", 4, {});
  record("in/20261214_223004.wav", 6, {{kLow, 1.5, 2}});
  const Outcome outcome =
      gst_sed("--format jsonl --timezone UTC --join --clips clips --before 3 --after 1 in/");
  const fs::path clip = lines_of_type(outcome.out, "clip").at(0)["location"].get<std::string>();
  EXPECT_EQ(clip.filename(), "in_Low_20261214T223005+0000.flac");
  const std::vector<float> audio = training::read_audio(clip);
  const auto loud = std::ranges::find_if(audio, [](float sample) { return sample > 0.01F; });
  const double onset = lines_of_type(outcome.out, "onset").at(0)["onset"];
  EXPECT_NEAR(to_seconds(loud - audio.begin()), 3 + 1.5 - onset, 0.02);
}

TEST_F(Clips, OnlyTheOldestOfItsOwnAreDeleted) {
  record("b.wav", 9, {{kLow, 1, 2}, {kLow, 4, 5}, {kLow, 7, 8}});
  const std::string clips = "--clips clips --before 0 --after 0 ";
  ASSERT_THAT(gst_sed(clips + "b.wav"), Succeeds());
  ASSERT_THAT(shell("cd clips; set -- *; mv $1 kept.flac; cp ../a.wav mine.flac; touch -d -9days kept.flac "
                    "mine.flac $2; touch -d -5days $3"),
              Succeeds());
  ASSERT_THAT(gst_sed(clips + "--keep-days 7 a.wav"), Succeeds());
  EXPECT_THAT(lines_of(shell("ls clips").out),
              ElementsAre(StartsWith("a.wav"), StartsWith("b.wav_Low_00h00m0"), "kept.flac", "mine.flac"));
  ASSERT_THAT(gst_sed(clips + "--keep-megabytes 0.001 a.wav"), Succeeds());
  EXPECT_THAT(lines_of(shell("ls clips").out), ElementsAre("kept.flac", "mine.flac"));
}

class Report : public WithTones {
 protected:
  Report() {
    record("<rec>/20261214_225955.wav", 5, {{kLow, 3.5, 4.5}});
    record("<rec>/20261214_230000.wav", 5, {{kLow, 0.5, 1.5}});
    record("<rec>/20261215_060000.wav", 5, {{kLow, 2.5, 3}});
  }
  Outcome report() const {
    return gst_sed(
        "--timezone UTC --class Low --hold 30 --clips 'my #1' --report page/low.html --output "
        "log.jsonl '<rec>'");
  }
};

TEST_F(Report, TellsWhatWasHeardWhenAndWithWhat) {
  ASSERT_THAT(report(), Succeeds());
  const std::string page = read("page/low.html");
  EXPECT_THAT(page, HasSubstr("<tr><td>Low<td><b>2</b><td>3<td>"));
  EXPECT_THAT(page, AllOf(HasSubstr("Monday 14 December 2026"), HasSubstr("<td>22:59:58<td>Low<td>3.")));
  EXPECT_THAT(page, HasSubstr("<td>Mon 14 Dec 2026, 23:00:05<td>Tue 15 Dec 2026, 06:00:00<td>6 h 59 min"));
  EXPECT_THAT(page, AllOf(HasSubstr("only Low; hold 30 s"), HasSubstr("detected automatically")));
  EXPECT_THAT(page, AllOf(HasSubstr("the folder <b>../my #1</b>"), HasSubstr("href=\"../my%20%231/")));
  EXPECT_THAT(page, AllOf(HasSubstr("&lt;rec&gt;"), Not(HasSubstr("<rec>")), Not(HasSubstr("://"))));

  ASSERT_THAT(gst_sed("--timezone UTC --min-duration 1 --report again.html log.jsonl"), Succeeds());
  EXPECT_THAT(read("again.html"),
              AllOf(HasSubstr("<td>Low<td><b>1</b><td>2<td>"), HasSubstr("<td>22:59:58<td>Low<td>3."),
                    HasSubstr("href=\"my%20%231/")));
}

TEST_F(Report, ABrowserPlaysAClip) {
  if (shell("which chromium").status != 0) GTEST_SKIP() << "Chromium is not installed.";
  ASSERT_THAT(report(), Succeeds());
  scratch_.write("page/clicked.html", read("page/low.html") + R"(<script>
    player.onended = () => console.log("Played to", Math.round(player.currentTime));
    document.querySelector("a").click();</script>)");
  const Process browser(
      "exec chromium --headless --no-sandbox --user-data-dir=profile --disable-background-networking "
      "--host-resolver-rules='MAP * ~NOTFOUND' --enable-logging=stderr --mute-audio "
      "--autoplay-policy=no-user-gesture-required file://$PWD/page/clicked.html",
      scratch_.path());
  EXPECT_TRUE(browser.wait_for("Played to 10")) << browser.so_far().err;
}

TEST_F(Report, ALongLogIsFoldedAndABrokenLineIsNamed) {
  std::string log = "{\"type\":\"offs\n";
  for (int i = 0; i < 4000; ++i) {
    log +=
        std::format(R"({{"type":"offset","stream":"yard","id":{},"label":"</script>","onset":0,"offset":2,)"
                    R"("time":"{:%FT%T}Z"}})"
                    "\n",
                    i, std::chrono::sys_seconds(std::chrono::years(56) + std::chrono::hours(i)));
  }
  scratch_.write("log.jsonl", log);
  EXPECT_THAT(gst_sed("--report year.html log.jsonl").err, HasSubstr("The first is line 1."));
  EXPECT_THAT(read("year.html"), AllOf(HasSubstr("<td>&lt;/script&gt;<td><b>4000</b>"),
                                       HasSubstr("<details>"), Not(HasSubstr("<details open>"))));
}

TEST_F(Report, ATerminalShowsTheTimeLeft) {
  record("long.wav", 60, {});
  const Process terminal(std::format("exec script -qfc 'gst-sed --model {} --hop 0.01 --report r.html "
                                     "$(yes long.wav | head -200)' /dev/null",
                                     tone_model()),
                         scratch_.path());
  ASSERT_TRUE(terminal.wait_for("of 200 files"));
  EXPECT_THAT(terminal.so_far().out, ContainsRegex("\\] [0-9]+%, [0-9:]+ left"));
}

class Service : public WithTones {
 protected:
  /// A file of examples/ with its paths in the scratch folder.
  std::string localised(const std::string& name) const {
    return shell(std::format("sed -E 's:%[dL]|/var/log:'$PWD':g; s:systemctl.*:kill -USR1 $(cat pid):' "
                             "{}/examples/{}",
                             source_root().native(), name))
        .out;
  }
};

TEST_F(Service, SystemdAcceptsTheUnit) {
  if (shell("which systemd-analyze").status != 0) GTEST_SKIP() << "systemd is not installed.";
  const Outcome outcome =
      shell(std::format("sed \"s:^ExecStart=gst-sed:ExecStart=$(which gst-sed):\" "
                        "{}/examples/gst-sed.service >gst-sed.service && "
                        "systemd-analyze verify ./gst-sed.service",
                        source_root().native()));
  EXPECT_THAT(outcome, Succeeds());
  EXPECT_THAT(outcome.err, Not(HasSubstr("gst-sed.service")));
}

TEST_F(Service, ItsLogIsRotatedItsModelReloadedAndItsLogsMakeAReport) {
  const Camera camera;
  fs::copy(tone_model(), scratch_ / "mine");
  fs::create_directory(scratch_ / "gst-sed");
  scratch_.write("cameras.toml", std::format("model = 'mine'\nclass = 'Low'\nhold = 2\nclips = 'clips'\n"
                                             "[[input]]\nname = 'hall'\nuri = '{}'\n",
                                             camera.uri()));
  scratch_.write("unit", localised("gst-sed.service"));
  scratch_.write("rotation", localised("gst-sed.logrotate"));
  Process service("echo $$ >pid; exec $(sed -n s/^ExecStart=//p unit)", scratch_.path());
  const auto logs = [&](const char* text) {
    return eventually([&] { return read("gst-sed/events.jsonl").contains(text); });
  };
  ASSERT_TRUE(logs(R"("type":"onset")")) << service.so_far().err;

  const std::string manifest = read("mine/model.toml");
  scratch_.write("mine/model.toml", "broken");
  ASSERT_THAT(shell("chmod go-w rotation gst-sed; PATH=$PATH:/usr/sbin logrotate -f -s state rotation"),
              Succeeds());
  ASSERT_TRUE(service.wait_for("The old model stays."));
  ASSERT_TRUE(logs("listening"));
  scratch_.write("mine/model.toml", "threshold = 0.99\n" + manifest);
  service.signal(SIGUSR1);
  ASSERT_TRUE(logs(R"("reason":"reset")")) << service.so_far().err;
  service.signal(SIGTERM);
  EXPECT_THAT(service.finish(), Succeeds());

  EXPECT_THAT(
      lines_of(shell("ls gst-sed").out),
      testing::UnorderedElementsAre("events.jsonl", testing::MatchesRegex("events-[0-9]{8}\\.jsonl")));
  ASSERT_THAT(gst_sed("--report hall.html gst-sed/*"), Succeeds());
  EXPECT_THAT(read("hall.html"), AllOf(HasSubstr("<td>Low<td><b>1</b>"), HasSubstr("href=\"clips/hall_Low_"),
                                       HasSubstr("Model \"mine\"")));
}

}  // namespace
}  // namespace sed::test
