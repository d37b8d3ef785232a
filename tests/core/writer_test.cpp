#include <unistd.h>

#include <array>

#include "common/files.h"
#include "metrics/annotations.h"
#include "sed/event_writer.h"
#include "support/shell.h"

namespace sed::test {
namespace {

EventRecord bark() { return {"door.wav", 1, "Dog", 0.91, 1.28, 3661.5, "ended"}; }

std::string written(Format format, const std::vector<EventRecord>& events) {
  const Scratch scratch;
  EventWriter writer(scratch / "out", format);
  writer.start(false);
  for (const EventRecord& event : events) writer.write(event);
  writer.flush();
  return read_file(scratch / "out");
}

TEST(EventWriter, WritesEachFormat) {
  EventRecord onset = bark();
  onset.offset.reset();
  EXPECT_EQ(written(Format::jsonl, {onset}),
            R"({"type":"onset","stream":"door.wav","id":1,"label":"Dog","onset":1.28,"score":0.91})"
            "\n");
  EXPECT_EQ(written(Format::tsv, {onset, bark()}),
            "filename\tonset\toffset\tevent_label\ndoor.wav\t1.280\t3661.500\tDog\n");
  EXPECT_EQ(written(Format::audacity, {onset, bark()}), "1.280\t3661.500\tDog\n");
  EXPECT_EQ(written(Format::vtt, {onset, bark()}), "WEBVTT\n\n00:00:01.280 --> 01:01:01.500\n[Dog]\n\n");
  EXPECT_EQ(written(Format::text, {onset}), "door.wav      1.28 s  onset   Dog (0.91)\n");
}

TEST(EventWriter, GivesLiveEventsTheirUtcTime) {
  EventRecord event = bark();
  event.time = UtcTime(std::chrono::milliseconds(1'700'000'000'007));
  EXPECT_EQ(Json::parse(written(Format::jsonl, {event}))["time"], "2023-11-14T22:13:20.007Z");
}

TEST(EventWriter, PutsCaptionsInOrderOfTheirStart) {
  EventRecord later = bark();
  later.onset = 2;
  EXPECT_THAT(written(Format::vtt, {later, bark()}), testing::ContainsRegex("00:00:01.280.*00:00:02.000"));
}

TEST(EventWriter, KeepsAwkwardTextAsText) {
  EventRecord event = bark();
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
