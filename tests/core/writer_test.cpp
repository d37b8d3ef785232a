#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/files.h"
#include "metrics/annotations.h"
#include "sed/event_writer.h"
#include "support/shell.h"

namespace sed::test {
namespace {

Event bark() {
  return {.id = 1,
          .score = 0.91F,
          .onset = to_samples(1.28),
          .offset = to_samples(3661.5),
          .label = "Dog",
          .level = -20.26F,
          .count = 7,
          .stream = "door.wav"};
}

std::string written(Format format, const std::vector<Event>& events) {
  const Scratch scratch;
  EventWriter writer(scratch / "out", format, "Europe/Berlin");
  writer.start(false);
  for (const Event& event : events) writer.write(event);
  writer.flush();
  return read_file(scratch / "out");
}

TEST(EventWriter, WritesEachFormat) {
  Event onset = bark();
  onset.offset.reset();
  EXPECT_EQ(written(Format::jsonl, {onset}),
            R"({"type":"onset","stream":"door.wav","id":1,"label":"Dog","onset":1.28,"score":0.91})"
            "\n");
  EXPECT_EQ(written(Format::tsv, {onset, bark()}),
            "filename\tonset\toffset\tevent_label\ndoor.wav\t1.280\t3661.500\tDog\n");
  EXPECT_EQ(written(Format::audacity, {onset, bark()}), "1.280\t3661.500\tDog\n");
  EXPECT_EQ(written(Format::vtt, {onset, bark()}), "WEBVTT\n\n00:00:01.280 --> 01:01:01.500\n[Dog]\n\n");
  EXPECT_EQ(written(Format::text, {onset}), "door.wav      1.28 s  onset   Dog (0.91)\n");
  const Json offset = Json::parse(written(Format::jsonl, {bark()}));
  EXPECT_EQ(offset["level"], -20.3);
  EXPECT_EQ(offset["count"], 7);
  EXPECT_THAT(lines_of(written(Format::raven, {onset, bark(), bark()})),
              ElementsAre(testing::StartsWith("Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\t"),
                          "1\tSpectrogram 1\t1\t1.280\t3661.500\t0\t8000\tdoor.wav\t1.280\tDog\t0.910",
                          testing::StartsWith("2\t")));
}

TEST(EventWriter, GivesLiveEventsTheirUtcTime) {
  Event event = bark();
  event.began =
      UtcTime(std::chrono::milliseconds(1'700'000'000'007)) - to_duration(*event.offset - event.onset);
  EXPECT_EQ(Json::parse(written(Format::jsonl, {event}))["time"], "2023-11-14T22:13:20.007Z");
}

TEST(EventWriter, GivesSpreadsheetsLocalTimesAcrossAChangeToSummerTime) {
  Event event = bark();
  event.stream = "=1+1,\033";
  event.began = std::chrono::sys_days(std::chrono::year(2027) / 3 / 28) + std::chrono::minutes(30);
  const Scratch scratch;
  const fs::path file = scratch.write("events.csv", written(Format::csv, {event}));
  EXPECT_EQ(lines_of(read_file(file)).at(1),
            "\"'=1+1, \",Dog,2027-03-28 01:30:00,2027-03-28 "
            "03:31:00,1,1.280,3661.500,3660.220,7,-20.3,0.910,ended");
  EXPECT_TRUE(metrics::read_annotations(file).at("=1+1, ").contains("Dog"));
}

TEST(EventWriter, LeavesNoPartOfALineAndStartsAfterAnothersPart) {
  const Scratch scratch;
  const fs::path log = scratch.write("log", "{\"type\":\"ons");
  EventWriter writer(log, Format::jsonl);
  writer.write(bark());
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tight{fs::file_size(log) + 10, limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string error = error_of([&] { writer.write(bark()); });
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  EXPECT_THAT(error, HasSubstr("too large"));
  writer.write(bark());
  const std::string line = lines_of(written(Format::jsonl, {bark()})).at(0);
  EXPECT_THAT(lines_of(read_file(log)), ElementsAre("{\"type\":\"ons", line, line));
}

TEST(EventWriter, WritesItsHeaderBelowAnothersTitle) {
  const Scratch scratch;
  const fs::path log = scratch.write("log", "title\n");
  for (int i = 0; i < 2; ++i) EventWriter(log, Format::tsv).write(bark());
  EXPECT_THAT(lines_of(read_file(log)),
              ElementsAre("title", HasSubstr("filename"), HasSubstr("Dog"), HasSubstr("Dog")));
}

TEST(EventWriter, PutsCaptionsInOrderOfTheirStart) {
  Event later = bark();
  later.onset = to_samples(2);
  EXPECT_THAT(written(Format::vtt, {later, bark()}), testing::ContainsRegex("00:00:01.280.*00:00:02.000"));
}

TEST(EventWriter, KeepsAwkwardTextAsText) {
  Event event = bark();
  event.stream = "=cmd|\"a\"\tb\n.wav";
  event.label = "<b>犬</b>, \"x\" & -->";
  const Json json = Json::parse(written(Format::jsonl, {event}));
  EXPECT_EQ(json["stream"], event.stream);
  EXPECT_EQ(json["label"], event.label);
  EXPECT_THAT(written(Format::vtt, {event}), HasSubstr("[&lt;b&gt;犬&lt;/b&gt;, \"x\" &amp; --&gt;]"));
  EXPECT_EQ(lines_of(written(Format::text, {event})).size(), 1U);

  const Scratch scratch;
  const std::string table = written(Format::tsv, {event});
  EXPECT_THAT(table, HasSubstr("\n\"'=cmd"));
  EXPECT_EQ(metrics::read_annotations(scratch.write("events.tsv", table)).at(event.stream).begin()->first,
            event.label);
}

TEST(EventWriter, AppendsWithoutASecondHeaderAndReplacesOnlyOnceStarted) {
  const Scratch scratch;
  for (int i = 0; i < 2; ++i) EventWriter(scratch / "log", Format::tsv).write(bark());
  EXPECT_EQ(lines_of(read_file(scratch / "log")).size(), 3U);
  EventWriter writer(scratch / "log", Format::tsv);
  EXPECT_EQ(lines_of(read_file(scratch / "log")).size(), 3U);
  writer.start(false);
  EXPECT_EQ(lines_of(read_file(scratch / "log")).size(), 1U);
}

TEST(EventWriter, ReportsAFullDiskAndAClosedPipe) {
  EXPECT_THAT(error_of([] { EventWriter("/dev/full", Format::text).write(bark()); }),
              HasSubstr("No space left"));
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EventWriter writer("/proc/self/fd/" + std::to_string(ends[1]), Format::text);
  writer.start(true);
  for (const int end : ends) close(end);
  EXPECT_THAT(error_of([&] { writer.write(bark()); }), HasSubstr("Broken pipe"));
}

TEST(AtomicFile, LeavesTheOldContentUntilItIsCommitted) {
  const Scratch scratch;
  const fs::path path = scratch.write("weights", "old");
  AtomicFile(path).write("abandoned");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
  AtomicFile file(path);
  file.write("new");
  EXPECT_EQ(read_file(path), "old");
  file.commit();
  EXPECT_EQ(read_file(path), "new");
}

}  // namespace
}  // namespace sed::test
