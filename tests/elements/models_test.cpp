// Models that change on disk, and several on one stream.

#include <format>

#include "elements/rig.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

class Reload : public testing::Test {
 protected:
  Reload() { fs::copy(tone_model(), scratch_.path()); }

  void edit(const std::string& old_text, const std::string& new_text) const {
    std::string text = read_file(scratch_ / "model.toml");
    scratch_.write("model.toml", text.replace(text.find(old_text), old_text.size(), new_text));
  }
  static bool reload(const Rig& rig) {
    gboolean reloaded = FALSE;
    EXPECT_TRUE(eventually([&] { return gst::field<guint64>(rig.stats().get(), "lag") == 0U; }));
    g_signal_emit_by_name(rig.child("sed").get(), "reload", &reloaded);
    return reloaded != 0;
  }

  Scratch scratch_;
  std::string model_ = "model=" + scratch_.path().native();
};

TEST_F(Reload, SwapsTheModelInARunningStreamAndLosesNoAudio) {
  for (const auto& [old_text, new_text] :
       {std::pair("\"Low\"", "\"Hum\""), std::pair("hop = 0.16", "hop = 0.1"),
        std::pair("gru = 16", "gru = 16, front_end = \"f64-ac\"")}) {
    const std::string label = read_file(scratch_ / "model.toml").contains("Hum") ? "Hum" : "Low";
    Rig rig(model_);
    rig.play(tones(2, {{kLow, 1, 9}}));
    edit(old_text, new_text);
    ASSERT_TRUE(reload(rig));
    rig.play_at(2, tones(2, {{kLow, -1, 1}}));
    const std::vector<Heard> events = rig.finish();
    ASSERT_THAT(events, testing::SizeIs(testing::Ge(2))) << new_text;
    EXPECT_EQ(events.front().label, label);
    EXPECT_EQ(events.front().reason, "reset");
    EXPECT_EQ(events.back().label, "Hum");
    EXPECT_NEAR(events.back().end, 3, kToneTolerance);
    for (std::size_t i = 1; i < events.size(); ++i)
      EXPECT_NEAR(events[i].start, events[i - 1].end, kToneTolerance);
  }
}

TEST_F(Reload, KeepsTheOldModelIfTheNewIsBrokenOrLacksANamedClass) {
  Rig rig(model_ + " classes=<Low>");
  rig.play(tones(2, {{kLow, 1, 9}}));
  EXPECT_TRUE(reload(rig)) << "nothing has changed";
  edit("\"Low\"", "\"Hum\"");
  EXPECT_FALSE(reload(rig));
  edit("hop", "hopp");
  EXPECT_FALSE(reload(rig));
  rig.play_at(2, tones(2, {{kLow, -1, 1}}));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 1, 3, "ended")));
  EXPECT_THAT(rig.warnings(), ElementsAre(HasSubstr("Unknown label \"Low\""), HasSubstr("hopp")));
}

TEST_F(Reload, TheNextStartReadsAnEditedModelThoughAnotherElementHoldsTheOld) {
  const Rig holder(model_);
  Pipeline pipeline("audiotestsrc freq=200 num-buffers=20 ! sedbin " + model_);
  ASSERT_EQ(pipeline.play_to_end(), "");
  pipeline.set_state(GST_STATE_READY);
  edit("\"Low\"", "\"Hum\"");
  ASSERT_EQ(pipeline.play_to_end(), "");
  EXPECT_THAT(pipeline.events(), testing::Contains(testing::Field(&Heard::label, "Hum")));
}

TEST(Tee, OneMelspecFeedsEnsemblesOfDifferentHopsAndFrontEnds) {
  const Scratch scratch;
  training::write_wav(scratch / "in.wav", tones(3, {{kLow, 1, 2}}));
  Pipeline pipeline(std::format(
      "filesrc location={} ! wavparse ! audioconvert ! melspec ! tee name=t "
      "t. ! queue ! sedensemble model={} ! eventsink post-messages=false "
      "t. ! sedensemble model=MODEL ! eventsink t. ! sedensemble model=MODEL hop=250000000 ! eventsink",
      (scratch / "in.wav").native(), write_seeded_model(scratch / "other", {"crnn"}).native()));
  ASSERT_EQ(pipeline.play_to_end(), "");
  EXPECT_THAT(pipeline.heard("sed-offset"),
              ElementsAre(IsEvent("Low", 1, 2, "ended"), IsEvent("Low", 1, 2, "ended")));
}

TEST(Spectrograms, ThatGoMissingAreAGap) {
  Rig rig("classes=<Low>");
  const auto drop = [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
    return GST_PAD_PROBE_INFO_BUFFER(info)->pts == ns(1.6) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(own(gst_element_get_static_pad(rig.child("melspec").get(), "src")).get(),
                    GST_PAD_PROBE_TYPE_BUFFER, drop, nullptr, nullptr);
  rig.play(tones(4, {{kLow, 1, 3}}));
  EXPECT_THAT(rig.finish(), ElementsAre(IsEvent("Low", 1, 1.6, "gap"), IsEvent("Low", 1.76, 3, "ended")));
}

}  // namespace
}  // namespace sed::test
