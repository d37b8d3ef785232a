// The manual is checked against the product.

#include <csignal>
#include <format>
#include <regex>
#include <set>

#include "commands/camera.h"
#include "commands/mosquitto.h"
#include "commands/sound_server.h"
#include "glue/handles.h"
#include "model/locate.h"
#include "support/seeded.h"
#include "training/data/audio_file.h"

namespace sed::test {
namespace {

using gst::own;

std::string page(const std::string& name) { return read_file(source_root() / "docs" / name); }

/// The pieces of `text` from each `start` to the next `end`.
std::vector<std::string> between(const std::string& text, const std::string& start, const std::string& end) {
  std::vector<std::string> pieces;
  for (std::size_t at = 0; (at = text.find(start, at)) != std::string::npos;) {
    at += start.size();
    pieces.push_back(text.substr(at, text.find(end, at) - at));
  }
  return pieces;
}

/// A folder with the files that the pages speak of, a microphone and a camera. Training is cut to a few
/// steps.
class Manual : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    for (int i = 0; i < 6; ++i) {
      training::write_wav(scratch_ / std::format("my-sounds/Dog/{}.wav", i),
                          tones(1, {{kLow + i, 0.2, 0.8}}));
    }
    for (int i = 0; i < 3; ++i) {
      training::write_wav(scratch_ / std::format("chime{}.wav", i),
                          tones(2 + i, {{880, 0.4, 0.7}, {1320, 0.75, 1.05}, {1760, 1.1, 1.5}}));
    }
    for (const char* name : {"cameras.toml", "home.toml"}) {
      std::string config = read_file(source_root() / "examples" / name);
      config = std::regex_replace(config, std::regex("rtsp://[^\"]*"), camera_.name());
      config = std::regex_replace(config, std::regex("mqtt://[^\"]*"), "mqtt://" + broker_.address());
      scratch_.write(name, config);
    }
    fs::copy(source_root() / "examples/library.cpp", scratch_.path());
    ASSERT_THAT(run(R"(set -e
      encode() { gst-launch-1.0 -q filesrc location=/usr/share/sounds/alsa/Front_Center.wav ! wavparse ! audioconvert ! "$@"; }
      encode lamemp3enc ! filesink location=recording.mp3
      encode vorbisenc ! oggmux ! filesink location=dog.ogg
      encode flacenc ! matroskamux ! filesink location=film.mkv
      mkdir recordings recorder && cp dog.ogg recordings && cp dog.ogg recorder/20261214_223000.ogg
      mkdir archive && cp -r recorder archive/site1 && cp -r recorder archive/site2
      sedlab mix --data my-sounds --output desed --seconds 2 --strong 2 --weak 2 --unlabelled 2)",
                    scratch_.path()),
                Succeeds());
  }

  Scratch scratch_;
  SoundServer sound_;
  Camera camera_{kALaw, "secret"};
  Mosquitto broker_;
};

TEST_P(Manual, EveryCommandRuns) {
  const std::vector<std::string> blocks = between(page(GetParam()), "```sh\n", "```");
  ASSERT_THAT(blocks, Not(IsEmpty()));
  if (page(GetParam()).find("sedlab pull custom") != std::string::npos &&
      !find_backbone(read_backbones(Table::load(source_root() / "models/recipes/custom.toml")).front())) {
    GTEST_SKIP() << "YAMNet is not at hand.";
  }
  const std::string prelude = sound_.environment() + R"(set -e
    sedlab() {
      [ "$1" != train ] || set -- "$@" --set training.epochs=1 --set training.epoch_steps=2 --set batch.seconds=2
      command sedlab "$@"
    }
  )";
  for (const std::string& block : blocks) {
    const bool endless = std::regex_search(block, std::regex(" mic\n|pulsesrc|--config"));
    Process process(std::format("{}{}{}", prelude, endless ? "exec " : "", block), scratch_.path());
    if (endless) {
      EXPECT_TRUE(process.wait_for(block.starts_with("gst-sed") ? "listening" : "New clock")) << block;
      process.signal(SIGINT);
    }
    EXPECT_THAT(process.finish(), Succeeds()) << block;
  }
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual,
                         testing::Values("command.md", "library.md", "models.md", "monitoring.md", "paper.md",
                                         "pipelines.md", "teaching.md", "training.md", "../README.md"));

/// The start of a property's row in the manual.
std::string row_of(const GParamSpec* spec) {
  if ((spec->flags & G_PARAM_WRITABLE) == 0) return std::format("`{}` | |", spec->name);
  const GValue* initial = g_param_spec_get_default_value(const_cast<GParamSpec*>(spec));
  std::string value =
      G_VALUE_HOLDS_STRING(initial) ? g_value_get_string(initial) : own(gst_value_serialize(initial)).get();
  if (value == std::to_string(GST_CLOCK_TIME_NONE)) value = "-1";
  if (GST_VALUE_HOLDS_ARRAY(initial)) value = "<>";
  return std::format("`{}` |{}{} | {}", spec->name, value.empty() ? "" : " ", value,
                     (spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0 ? "PLAYING" : "READY");
}

TEST(Reference, ThePropertyTablesMatchThePlugin) {
  gst_init(nullptr, nullptr);
  std::set<std::string> of_the_stages;
  for (const std::string name : {"melspec", "sedensemble", "medianfilter", "eventsink", "sedbin"}) {
    const auto element = own(gst_element_factory_make(name.c_str(), nullptr));
    guint count = 0;
    GParamSpec** specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(element.get()), &count);
    std::vector<testing::Matcher<std::string>> rows;
    for (const GParamSpec* spec : std::span(specs, count)) {
      if (spec->owner_type != G_OBJECT_TYPE(element.get())) continue;
      if (name != "sedbin") of_the_stages.insert(spec->name);
      if (name != "sedbin" || of_the_stages.erase(spec->name) == 0 || spec->name == std::string("rest"))
        rows.push_back(testing::StartsWith(row_of(spec).substr(1)));
    }
    g_free(static_cast<gpointer>(specs));
    const std::string section = between(page("elements.md"), "\n## " + name + "\n", "\n## ").at(0);
    EXPECT_THAT(between(section, "\n| `", "\n"), testing::UnorderedElementsAreArray(rows)) << name;
  }
  EXPECT_THAT(of_the_stages, ElementsAre("front-end")) << "sedbin must offer all others";
}

TEST(Reference, ListsEveryOptionOfGstSed) {
  const std::string help = run("gst-sed --help").out;
  const std::regex option("\n  (-h,)?(--[a-z-]+)");
  int count = 0;
  for (auto match = std::sregex_iterator(help.begin(), help.end(), option); match != std::sregex_iterator();
       ++match, ++count) {
    EXPECT_THAT(page("command.md"), HasSubstr("`" + match->str(2)));
  }
  EXPECT_GT(count, 15);
}

TEST(Reference, LinksLeadSomewhere) {
  for (const std::string& name : lines_of(run("ls *.md docs/*.md models/*/*.md", source_root()).out)) {
    const fs::path file = source_root() / name;
    for (const std::string& link : between(read_file(file), "](", ")")) {
      EXPECT_TRUE(link.starts_with("http") || fs::exists(file.parent_path() / link.substr(0, link.find('#'))))
          << name << ": " << link;
    }
  }
}

}  // namespace
}  // namespace sed::test
