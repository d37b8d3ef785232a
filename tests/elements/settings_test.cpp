#include <gst/check/gstharness.h>

#include <format>

#include "elements/rig.h"
#include "sed/event_tracker.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

class Settings : public testing::Test {
 protected:
  Settings() {
    training::write_wav(scratch_ / "in.wav", tones(4, {{kLow, 1, 1.3}, {kLow, 1.7, 2}, {kHigh, 2.5, 3.5}}));
  }

  std::string line(const std::string& elements) const {
    return std::format("filesrc location={} ! decodebin ! audioconvert ! audioresample ! {}",
                       (scratch_ / "in.wav").native(), elements);
  }
  std::vector<Heard> events_of(const std::string& elements) const {
    Pipeline pipeline(line(elements));
    EXPECT_EQ(pipeline.play_to_end(), "");
    return pipeline.events();
  }
  std::vector<Heard> with(const std::string& properties) const {
    return events_of("sedbin model=MODEL " + properties);
  }
  std::string error_with(const std::string& elements) const { return Pipeline(line(elements)).play_to_end(); }

  Scratch scratch_;
};

TEST_F(Settings, TheElementsWorkWithAndWithoutTheMedian) {
  for (const std::string filter : {"medianfilter !", ""}) {
    EXPECT_THAT(events_of("melspec ! sedensemble model=MODEL ! " + filter + " eventsink"),
                ElementsAre(IsEvent("Low", 1, 1.3, "ended"), IsEvent("Low", 1.7, 2, "ended"),
                            IsEvent(kShrill, 2.5, 3.5, "ended")));
  }
}

TEST_F(Settings, AClassOwnValueBeatsTheGeneralOneWhichBeatsTheModels) {
  EXPECT_THAT(with("threshold=0.99"), IsEmpty());
  EXPECT_THAT(with("threshold=0.99 thresholds=\"<\\\"Low=0.5\\\">\""), testing::SizeIs(2));
  EXPECT_THAT(with("length=1600000000"), ElementsAre(IsEvent(kShrill, 2.5, 3.6, "ended")));
  EXPECT_THAT(with("classes=<Low> length=4000000000 lengths=\"<\\\"Low=40000000\\\">\""), testing::SizeIs(2));
}

TEST_F(Settings, HoldAndMinDuration) {
  EXPECT_THAT(with("classes=<Low> hold=500000000"), ElementsAre(IsEvent("Low", 1, 2, "ended")));
  EXPECT_THAT(with("min-duration=600000000"), ElementsAre(IsEvent(kShrill, 2.5, 3.5, "ended")));
}

TEST_F(Settings, HoldAndMinDurationComeFromTheModelUnlessTheyAreSet) {
  fs::copy(tone_model(), scratch_ / "model");
  scratch_.write("model/model.toml",
                 "hold = 0.5\nclasses.low.min_duration = 0.5\n" + read_file(scratch_ / "model/model.toml"));
  const std::string model = "classes=<LOW> model=" + (scratch_ / "model").native();
  const std::vector<Heard> joined = with(model);
  ASSERT_THAT(joined, ElementsAre(IsEvent("Low", 1, 2, "ended")));
  EXPECT_EQ(gst::field<int>(joined[0].fields.get(), "count"), 2);
  EXPECT_THAT(with(model + " hold=0"), IsEmpty());
  EXPECT_THAT(with(model + R"( holds="<\"low=0\">" min-durations="<\"low=0\">")"), testing::SizeIs(2));
}

TEST_F(Settings, AnOffsetGivesTheLevelAndAFainterSoundGivesNoEvent) {
  const std::vector<Heard> events = with("min-level=-26");
  ASSERT_THAT(events, testing::SizeIs(3));
  EXPECT_NEAR(gst::field<double>(events[2].fields.get(), "level").value_or(0), -23, 0.5);
  EXPECT_THAT(with(R"(min-level=-20 min-levels="<\"Low=-26\">")"), testing::SizeIs(2));
}

TEST_F(Settings, TheSignalsShowTheScoresAndTheSpectrogram) {
  Pipeline pipeline(line("sedbin name=sed model=MODEL"));
  const auto add_up = +[](GstElement* /*bin*/, GstSample* sample, gpointer total) {
    *static_cast<GstClockTime*>(total) += gst_sample_get_buffer(sample)->duration;
    EXPECT_NE(gst_sample_get_caps(sample), nullptr);
  };
  GstClockTime scores = 0;
  GstClockTime spectrogram = 0;
  g_signal_connect(pipeline.child("sed").get(), "scores", G_CALLBACK(add_up), &scores);
  g_signal_connect(pipeline.child("sed").get(), "spectrogram", G_CALLBACK(add_up), &spectrogram);
  ASSERT_EQ(pipeline.play_to_end(), "");
  EXPECT_EQ(spectrogram, ns(4));
  EXPECT_EQ(scores, ns(4 + 0.4 + 0.12));
}

TEST_F(Settings, ARecordingReplacesNeitherALiveLogNorARecording) {
  const std::string status = R"({"type":"status","stream":"door"})";
  const fs::path log = scratch_.write("events.jsonl", status + "\n");
  with("format=jsonl location=" + log.native());
  EXPECT_EQ(lines_of(read_file(log)).front(), status);
  EXPECT_THAT(error_with("sedbin model=MODEL location=" + (scratch_ / "in.wav").native()),
              HasSubstr("a recording"));
}

TEST_F(Settings, ErrorsHaveGStreamersDomainsAndCodes) {
  const std::vector<std::pair<std::string, gst::ErrorCode>> cases{
      {"model=nonesuch", GST_RESOURCE_ERROR_NOT_FOUND},
      {"classes=<Lwo>", GST_LIBRARY_ERROR_SETTINGS},
      {"hop=20000000000", GST_LIBRARY_ERROR_SETTINGS},
      {"timezone=Mars/Base", GST_LIBRARY_ERROR_SETTINGS},
      {"location=/nowhere/log", GST_RESOURCE_ERROR_OPEN_WRITE},
      {"location=/dev/full", GST_RESOURCE_ERROR_WRITE},
      {"clip-location=/dev/null/clips", GST_RESOURCE_ERROR_OPEN_WRITE}};
  for (const auto& [property, code] : cases) {
    Pipeline pipeline(line("sedbin model=MODEL " + property));
    const std::string sentence = pipeline.play_to_end();
    EXPECT_TRUE(pipeline.failed_with(code)) << property << ": " << sentence;
  }
}

TEST_F(Settings, EachElementTellsOfTheStreamInItsOwnDebugCategory) {
  const Outcome outcome = run("GST_DEBUG='sed*:5' GST_DEBUG_NO_COLOR=1 gst-launch-1.0 -q " +
                              line("sedbin model=" + tone_model()));
  for (const char* category :
       {" sedmelspec ", " sedensemble ", " sedmedianfilter ", " sedeventsink ", " sedbin "})
    EXPECT_THAT(outcome.err, HasSubstr(category));
}

TEST(Pads, ThatAreNotLinkedOfferOnlyWhatTheyTake) {
  for (const char* name : {"melspec", "sedensemble", "medianfilter", "eventsink", "sedbin"}) {
    const auto element = own(GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(name, nullptr))));
    const auto pad = own(gst_element_get_static_pad(element.get(), "sink"));
    EXPECT_TRUE(gst_caps_is_equal(own(gst_pad_query_caps(pad.get(), nullptr)).get(),
                                  own(gst_pad_get_pad_template_caps(pad.get())).get()))
        << name;
  }
}

TEST_F(Settings, MessagesCanBeSwitchedOffAndARecordingReplacesItsOutput) {
  const fs::path log = scratch_.write("events.tsv", "old\n");
  EXPECT_THAT(with(std::format("name=door post-messages=false format=tsv location={}", log.native())),
              IsEmpty());
  EXPECT_THAT(lines_of(read_file(log)), ElementsAre("filename\tonset\toffset\tevent_label",
                                                    testing::StartsWith("door\t"), testing::_, testing::_));
  with(std::format("append=true format=tsv location={}", log.native()));
  EXPECT_EQ(lines_of(read_file(log)).size(), 7U);
}

TEST_F(Settings, AStreamOfUnknownLengthKeepsItsEarlierLog) {
  const fs::path log = scratch_.write("events.txt", "yesterday\n");
  Rig rig("location=" + log.native());
  rig.play(tones(2, {{kLow, 0.5, 1}}));
  rig.finish();
  EXPECT_THAT(lines_of(read_file(log)), ElementsAre("yesterday", HasSubstr("onset"), HasSubstr("offset")));
}

TEST_F(Settings, StatusTellsTheLevelAndTheTopScores) {
  Rig rig("status-interval=1000000000");
  rig.play(tones(3.5, {{kLow, 0, 9}}));
  rig.finish();
  const std::vector<Heard> reports = rig.heard("sed-status");
  ASSERT_EQ(reports.size(), 4U);
  const GstStructure* last = reports.back().fields.get();
  EXPECT_NEAR(gst::field<double>(last, "level").value_or(0), -23, 0.5);
  EXPECT_THAT(gst::field<std::vector<std::string>>(last, "labels"),
              testing::Optional(ElementsAre("Low", kShrill)));
}

TEST_F(Settings, MistakesAreBusErrorsThatNameTheCause) {
  EXPECT_THAT(error_with("sedbin model=nonesuch"), HasSubstr("Unknown model \"nonesuch\""));
  EXPECT_THAT(error_with("sedbin model=MODEL classes=<Lwo>"),
              HasSubstr("Unknown label \"Lwo\"; choose from \"Low\""));
  EXPECT_THAT(error_with("sedbin model=MODEL lengths=\"<\\\"Lo=1\\\">\""), HasSubstr("Unknown label \"Lo\""));
  EXPECT_THAT(error_with("sedbin model=MODEL hop=20000000000"), HasSubstr("do not fit in a window"));
  EXPECT_THAT(error_with("sedbin model=MODEL channel=3"), HasSubstr("no channel 3"));
  EXPECT_THAT(error_with("sedbin model=MODEL location=/nowhere/log"), HasSubstr("/nowhere/log"));
  EXPECT_THAT(error_with("sedbin model=MODEL location=/dev/full"), HasSubstr("No space left"));
  EXPECT_THAT(error_with("melspec front-end=f32 ! fakesink"), HasSubstr("Unknown front end"));
  fs::copy(tone_model(), scratch_ / "broken");
  fs::resize_file(scratch_ / "broken/tones.safetensors", 3000);
  EXPECT_THAT(error_with("sedbin model=" + (scratch_ / "broken").native()), HasSubstr("damaged"));
}

TEST_F(Settings, TheLabelsAreKnownFromTheReadyStateOn) {
  const Pipeline pipeline("sedbin name=sed model=MODEL");
  ASSERT_TRUE(pipeline.set_state(GST_STATE_READY));
  gst::Value labels(GST_TYPE_ARRAY);
  gst_child_proxy_get_property(GST_CHILD_PROXY(pipeline.child("sed").get()), "ensemble::labels",
                               labels.get());
  EXPECT_THAT(gst::load<std::vector<std::string>>(labels.get()),
              testing::Optional(ElementsAre("Low", kShrill)));
}

TEST(MelSpec, MakesItsOwnFrontEndWhenNothingAsksForOne) {
  const std::unique_ptr<GstHarness, decltype(&gst_harness_teardown)> harness(
      gst_harness_new_parse("melspec front-end=f128"), gst_harness_teardown);
  gst_harness_set_src_caps_str(harness.get(),
                               "audio/x-raw,format=F32LE,layout=interleaved,rate=16000,channels=1");
  const std::vector<float> audio = seeded_audio(4000);
  gst_harness_push(harness.get(), gst_buffer_new_memdup(audio.data(), audio.size() * sizeof(float)));
  gst_harness_push_event(harness.get(), gst_event_new_eos());
  const auto buffer = own(gst_harness_take_all_data_as_buffer(harness.get()));
  EXPECT_THAT(gst::MappedFloats(buffer.get()).values(),
              Pointwise(FloatNear(1e-4), features_of(audio, {&FrontEnd::named("f128")}).frames[0]));
}

TEST(Caps, FuzzedOnesAreReadOrRefused) {
  const std::string valid =
      own(gst_caps_to_string(gst::ScoreFormat{{{{"a", "b"}, {}, {640, 1920}, {0.5, 0.25}}, 640, {0, 3}}, 2560}
                                 .to_caps()
                                 .get()))
          .get();
  EXPECT_THAT(gst::ScoreFormat::from_caps(own(gst_caps_from_string(valid.c_str())).get()).layout.delays,
              ElementsAre(0, 3));
  std::mt19937 random(1);
  int refused = 0;
  const auto fatal = g_log_set_always_fatal(G_LOG_LEVEL_ERROR);  // GStreamer's own parser complains
  const GLogFunc handler = g_log_set_default_handler([](auto... /*ignored*/) {}, nullptr);
  for (int i = 0; i < rounds(3000); ++i) {
    const auto caps = own(gst_caps_from_string(mutated(valid, random).c_str()));
    if (!caps || gst_caps_get_size(caps.get()) != 1) continue;
    refused += static_cast<int>(
        !error_of([&] {
           EventTracker(gst::ScoreFormat::from_caps(caps.get()).layout).push(std::vector(64, 0.9F));
         }).empty());
  }
  g_log_set_default_handler(handler, nullptr);
  g_log_set_always_fatal(fatal);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace sed::test
