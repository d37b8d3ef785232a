#include "model/manifest.h"
#include "sed/detector.h"
#include "support/files.h"
#include "support/models.h"
#include "support/seeded.h"

namespace sed::test {
namespace {

class ModelFolder : public testing::Test {
 protected:
  ModelFolder() { fs::copy(tone_model(), scratch_.path()); }

  std::string open() const {
    return error_of([&] { Detector(Engine::open(scratch_.path(), "cpu")).push(seeded_audio(4000)); });
  }

  std::string open_with(const std::string& old_text, const std::string& new_text) const {
    std::string text = manifest_;
    scratch_.write("model.toml", text.replace(text.find(old_text), old_text.size(), new_text));
    return open();
  }

  Scratch scratch_;
  std::string manifest_ = read_file(fs::path(tone_model()) / "model.toml");
  std::string weights_ = read_file(fs::path(tone_model()) / "tones.safetensors");
};

TEST_F(ModelFolder, ReadsBackWhatItSaves) {
  Manifest manifest = Manifest::load(scratch_.path());
  manifest.classes.thresholds[0] = 0.35F;
  manifest.classes.bridges[1] = 8000;
  manifest.classes.holds = {32000, 32000};
  manifest.classes.min_durations[0] = 1600;
  EXPECT_FALSE(std::exchange(manifest.members[0].integers, true));
  manifest.save(scratch_.path());
  const Manifest again = Manifest::load(scratch_.path());
  EXPECT_THAT(again.classes.labels, ElementsAre("Low", kShrill));
  EXPECT_THAT(again.classes.lookaheads, ElementsAre(0, 6400));
  EXPECT_THAT(again.classes.medians, ElementsAre(640, 4480));
  EXPECT_THAT(again.classes.thresholds, ElementsAre(0.35F, 0.5F));
  EXPECT_THAT(again.classes.bridges, ElementsAre(0, 8000));
  EXPECT_THAT(again.classes.holds, ElementsAre(32000, 32000));
  EXPECT_THAT(again.classes.min_durations, ElementsAre(1600, 0));
  EXPECT_TRUE(again.members[0].integers);
  EXPECT_EQ(open(), "");
}

TEST_F(ModelFolder, OpensAsAWindowsEditorSavesIt) {
  std::string text = "\xEF\xBB\xBF";
  for (const std::string& line : lines_of(manifest_)) text += line + "\r\n";
  scratch_.write("model.toml", text);
  EXPECT_EQ(open(), "");
}

TEST_F(ModelFolder, NamesTheLineAndTheCauseOfAMistake) {
  EXPECT_THAT(open_with("hop =", "hopp ="),
              AllOf(HasSubstr("model.toml:2"), HasSubstr("\"hopp\""), HasSubstr("\"hop\"")));
  EXPECT_THAT(open_with("hop = 0.16", "hop = nan"), HasSubstr("model.toml:2: \"hop\" must be a number"));
  EXPECT_THAT(open_with("format = 1", "format = 2"), HasSubstr("newer gst-sed"));
  EXPECT_THAT(open_with("stream-crnn", "stream-crn"), HasSubstr("Unknown architecture"));
  EXPECT_THAT(open_with("gru = 16", "gru = 16, gur = 1"), HasSubstr("\"gur\""));
  EXPECT_THAT(open_with("\"Low\"", "\"Low\", \"Low\""), HasSubstr("twice"));
  EXPECT_THAT(open_with("\"Low\"", "\"\\u009B2J\""), HasSubstr("control characters"));
  EXPECT_THAT(open_with("hop =", "hold = 6\nhop ="), HasSubstr("\"hold\" must be a number from 0 to 5"));
  EXPECT_THAT(open_with("\"Low\"", "\"Low\", \"Third\""), HasSubstr("do not fit"));
}

TEST_F(ModelFolder, RefusesSizesPastTheLimitsWithoutAllocatingThem) {
  EXPECT_THAT(open_with("width = 2", "width = 2000000000"), HasSubstr("1 to 4096"));
  EXPECT_THAT(open_with("[1, 1, 1, 1]", "[4096, 4096, 4096, 4096]"), HasSubstr("do not fit"));
  EXPECT_THAT(open_with("hop = 0.16", "hop = 50"), HasSubstr("do not fit in a window"));
  std::string deep_key;
  for (int i = 0; i < 100'000; ++i) deep_key += "a.";
  EXPECT_THAT(open_with("hop", deep_key + "hop"), HasSubstr("dots"));
  EXPECT_THAT(open_with("0.16", std::string(100'000, '[')), HasSubstr("model.toml:2"));
}

TEST_F(ModelFolder, ReadsNothingOutsideItself) {
  EXPECT_THAT(open_with("name = \"tones\"", "name = \"../tones\""), HasSubstr("plain file name"));
  scratch_.write("model.toml", manifest_);
  fs::remove(scratch_ / "tones.safetensors");
  fs::create_symlink(fs::path(tone_model()) / "tones.safetensors", scratch_ / "tones.safetensors");
  EXPECT_THAT(open(), HasSubstr("outside the model's folder"));
}

TEST_F(ModelFolder, NoticesDamagedWeights) {
  std::string flipped = weights_;
  flipped.back() ^= 1;
  for (const std::string& damaged : {flipped, weights_.substr(0, weights_.size() / 2),
                                     std::string("version https://git-lfs"), std::string()}) {
    scratch_.write("tones.safetensors", damaged);
    EXPECT_THAT(open(), HasSubstr("tones.safetensors\" are damaged"));
  }
  fs::remove(scratch_ / "tones.safetensors");
  EXPECT_THAT(open(), HasSubstr("No such file"));
}

TEST_F(ModelFolder, FuzzedFilesOpenOrAreRefused) {
  std::mt19937 random(1);
  const std::size_t header = weights_.rfind("}}") + 2;
  int refused = 0;
  const int count = rounds(600);
  for (int i = 0; i < count; ++i) {
    scratch_.write("model.toml", i % 2 == 0 ? mutated(manifest_, random) : manifest_);
    std::string head = i % 2 == 0 ? weights_.substr(0, header) : mutated(weights_.substr(0, header), random);
    head.resize(header, ' ');
    scratch_.write("tones.safetensors", head + weights_.substr(header));
    refused += static_cast<int>(!open().empty());
  }
  EXPECT_GT(refused, count / 2);
  EXPECT_LT(refused, count);
}

TEST(Table, FillsInFromAnotherWhoseFileItsErrorsName) {
  Table table = Table::parse("[mix]\ngain = 1", "own.toml");
  table.fill_from(Table::parse("\n[mix]\ngain = 2\nrooms = 3\n[batch]\nsize = 4", "base.toml"));
  EXPECT_EQ(table.table("mix").integer("gain", {0, 9}), 1);
  EXPECT_EQ(table.table("mix").integer("rooms", {0, 9}), 3);
  EXPECT_THAT(error_of([&] { table.table("batch").integer("size", {0, 1}); }), HasSubstr("base.toml:6"));
}

TEST(FindModel, ListsTheKnownNames) {
  EXPECT_THAT(error_of([] { find_model("defualt"); }),
              HasSubstr("Unknown model \"defualt\"; choose from \"default\""));
  EXPECT_THAT(error_of([] { find_model("/nowhere/model"); }), HasSubstr("no model.toml"));
}

}  // namespace
}  // namespace sed::test
