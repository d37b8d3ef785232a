// Every onset gets exactly one offset, whatever interrupts it.

#include <format>
#include <thread>

#include "common/text.h"
#include "elements/rig.h"
#include "support/shell.h"

namespace sed::test {
namespace {

using Labels = std::vector<std::string>;

/// A rig in the middle of an event that began at 1 s.
class MidEvent : public testing::Test {
 protected:
  void begin(bool live = false) {
    rig_.emplace(
        std::format("classes=<Low> stall-timeout=300000000 max-lag=9000000000 format=jsonl location={}",
                    (scratch_ / "log").native()),
        live);
    rig_->play(tones(2.1, {{kLow, 1, 9}}));
    ASSERT_TRUE(eventually([&] { return gst::field<guint64>(rig_->stats().get(), "lag") == 0U; }));
    ASSERT_TRUE(rig_->wait_for("sed-onset"));
  }

  void expect_one_offset(const std::string& reason) {
    EXPECT_THAT(rig_->events(), ElementsAre(IsEvent("Low", 1, 2.1, reason)));
    std::vector<Json> records = Outcome{.out = read_file(scratch_ / "log")}.json_lines();
    std::erase_if(records, [](const Json& record) { return record["type"] != "offset"; });
    ASSERT_EQ(records.size(), 1U);
    EXPECT_EQ(records[0]["reason"], reason);
  }

  Scratch scratch_;
  std::optional<Rig> rig_;
};

TEST_F(MidEvent, Eos) {
  begin();
  rig_->finish();
  expect_one_offset("eos");
}

TEST_F(MidEvent, SegmentDone) {
  begin();
  rig_->send(gst_event_new_segment_done(GST_FORMAT_TIME, ns(2.1)));
  ASSERT_TRUE(rig_->wait_for("sed-offset"));
  expect_one_offset("eos");
}

TEST_F(MidEvent, Flush) {
  begin();
  rig_->flush(30);
  rig_->finish();
  expect_one_offset("flush");
}

TEST_F(MidEvent, NewSegment) {
  begin();
  rig_->start_segment(30);
  rig_->finish();
  expect_one_offset("reset");
}

TEST_F(MidEvent, Hole) {
  begin();
  rig_->play_at(7, tones(1, {}));
  rig_->finish();
  expect_one_offset("gap");
}

TEST_F(MidEvent, ClassSwitchedOff) {
  begin();
  rig_->set("classes", Labels{kShrill});
  ASSERT_TRUE(rig_->wait_for("sed-offset"));
  rig_->finish();
  expect_one_offset("disabled");
}

TEST_F(MidEvent, PauseClosesNothingAndStopDoes) {
  begin();
  gst_element_set_state(rig_->get(), GST_STATE_PAUSED);
  EXPECT_THAT(rig_->heard("sed-offset"), IsEmpty());
  rig_->set_state(GST_STATE_NULL);
  expect_one_offset("stopped");
}

TEST_F(MidEvent, StalledSource) {
  begin(true);
  ASSERT_TRUE(rig_->wait_for("sed-offset"));
  rig_->play_at(20, tones(1, {}));
  rig_->finish();
  expect_one_offset("stalled");
  Labels states;
  for (const Heard& status : rig_->heard("sed-status")) states.push_back(status.state);
  EXPECT_THAT(joined(states, " "), HasSubstr("listening no-input listening"));
  EXPECT_TRUE(gst_structure_has_field(rig_->events()[0].fields.get(), "utc-time"));
}

TEST_F(MidEvent, AnUnknownLabelIsAWarningAndTheOldValueStays) {
  begin();
  rig_->set("classes", Labels{"Lwo"});
  rig_->set("thresholds", Labels{"Low=7"});
  rig_->finish();
  EXPECT_THAT(rig_->warnings(), ElementsAre(HasSubstr("Unknown label \"Lwo\""), HasSubstr("0 to 1")));
  expect_one_offset("eos");
}

TEST(Endings, ALiveSourceThatNeverSendsIsReported) {
  const Pipeline pipeline("appsrc is-live=true format=time ! sedbin model=MODEL stall-timeout=100000000");
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  ASSERT_TRUE(pipeline.wait_for("sed-status"));
  EXPECT_EQ(pipeline.heard("sed-status")[0].state, "no-input");
}

TEST(Endings, ASoundJustBeforeAStallIsHeardBeforeTheStallIsReported) {
  Rig rig("stall-timeout=300000000", true);
  rig.set_format(48'000);
  rig.play(tones(1.4, {{kHigh, 1, 9}}, 48'000));
  ASSERT_TRUE(eventually([&] {
    return !rig.heard("sed-status").empty() && rig.heard("sed-status").back().state == "no-input";
  }));
  EXPECT_THAT(rig.events(), ElementsAre(IsEvent(kShrill, 1, 1.4, "stalled")));
  rig.finish();
  EXPECT_EQ(rig.heard("sed-status").back().state, "no-input")
      << "the resampler's last samples are not new audio";
}

TEST(Endings, ACameraIsLiveThoughItsDecoderDeniedThatAtFirst) {
  Rig rig("stall-timeout=300000000");
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));  // the check for a stall has run
  rig.live = true;
  rig.play(tones(1.5, {{kLow, 1, 9}}));
  ASSERT_TRUE(rig.wait_for("sed-offset"));
  EXPECT_THAT(rig.events(), ElementsAre(IsEvent("Low", 1, 1.5, "stalled")));
}

TEST(Endings, AStreamThatIsSaidToBeLiveIsTimedByItsArrival) {
  Rig rig("live=true stall-timeout=300000000");
  const auto now = [] { return static_cast<double>(g_get_real_time()) / G_USEC_PER_SEC; };
  const double before = now();
  rig.play_at(5000, tones(20, {{kLow, 19, 99}}));
  ASSERT_TRUE(rig.wait_for("sed-offset"));
  EXPECT_THAT(rig.events()[0].seconds("utc-time"), AllOf(testing::Gt(before - 1.2), testing::Lt(now())));
}

TEST(Endings, StreamsOfNoSamplesAndOfExactlyOneHop) {
  EXPECT_THAT(Rig().finish(), IsEmpty());
  Rig rig("classes=<Low>");
  rig.play(tones(0.16, {{kLow, 0, 1}}));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 0, 0.16, "eos")));
}

TEST(Endings, PairUpUnderRandomInterruptionsWhilePropertiesChange) {
  std::size_t total = 0;
  for (int seed = 0; seed < rounds(8); ++seed) {
    std::mt19937 random(seed);
    Rig rig("", seed % 2 == 1);
    const std::jthread meddler([&](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested();
           ++i, std::this_thread::sleep_for(std::chrono::microseconds(300))) {
        rig.set("classes", i % 7 == 0 ? Labels{"Low"} : Labels{});
        rig.set("threshold", 0.3 + 0.1 * (i % 5));
        rig.set("hold", ns(0.1 * (i % 4)));
        rig.set("min-duration", ns(0.1 * (i % 3)));
        rig.stats();
      }
    });
    double time = 0;
    for (int step = 0; step < 60; ++step) {
      const double length = 0.02 * static_cast<double>(random() % 100);
      rig.play_at(
          time,
          tones(length, {{random() % 2 == 0 ? kLow : kHigh, 0.1 * static_cast<double>(random() % 3), 9}}));
      time += length;
      const auto action = random() % 8;
      if (action == 0) rig.flush(time += 3);
      if (action == 1) rig.start_segment(time += 3);
      if (action == 2) time += 0.3 * static_cast<double>(random() % 9);
      if (action == 3) rig.send(gst_event_new_gap(ns(std::exchange(time, time + 0.5)), ns(0.5)));
    }
    std::map<std::string, double> ends;
    for (const Heard& event : rig.finish()) {
      EXPECT_GE(event.start + 1e-6, std::exchange(ends[event.label], event.end)) << "seed " << seed;
      ++total;
    }
  }
  EXPECT_GT(total, 50U);
}

}  // namespace
}  // namespace sed::test
