#include <ATen/ops/rand.h>

#include "lab/sounds.h"
#include "support/tensors.h"
#include "training/data/survey.h"
#include "training/learning/image_weights.h"
#include "training/learning/losses.h"
#include "training/learning/trainer.h"

namespace sed::test {
namespace {

using training::Recipe;

class Training : public WithClips {
 protected:
  Recipe recipe(const std::string& members, const std::vector<std::string>& assignments = {}) const {
    return Recipe::load(scratch_.write("recipe.toml", kTinyRecipe + members), assignments,
                        [&] { return training::Survey::of(scratch_ / "clips").labels; });
  }

  /// Returns whether the model is whole. It stops after `steps` reports.
  bool train(const Recipe& recipe, const std::string& output, const std::string& member = "",
             int steps = INT_MAX) {
    const auto on_step = [&](const training::Progress& progress) {
      last_ = progress;
      return --steps > 0;
    };
    return training::train(
        recipe, {scratch_ / "clips", scratch_ / output, member, "cpu", on_step, [](const std::string&) {}});
  }

  std::string weights(const std::string& model, const std::string& member) const {
    return read_file(scratch_ / model / (member + ".safetensors"));
  }

  std::vector<float> first_layer(const std::string& model, const std::string& member) const {
    const nets::Tensors tensors = nets::load_tensors(scratch_ / model / (member + ".safetensors"));
    return values_of(tensors.at("stages.0.weight").to(at::kFloat));
  }

  training::Progress last_;
};

class Regime : public Training, public testing::WithParamInterface<const char*> {};

// With its weight at 0 the term still draws the same random numbers, so only its gradient can make a
// difference.
TEST_P(Regime, ItsLossTermReachesTheWeights) {
  const std::string members = tiny_member("first") + tiny_member("student", GetParam());
  ASSERT_TRUE(train(recipe(members), "with"));
  EXPECT_GT(last_.unlabelled_loss, 0);
  ASSERT_TRUE(train(recipe(members, {"members.student.consistency=0"}), "without"));
  EXPECT_EQ(last_.unlabelled_loss, 0);
  EXPECT_TRUE(weights("with", "first") == weights("without", "first"));
  EXPECT_NE(first_layer("with", "student"), first_layer("without", "student"));
}

TEST_P(Regime, ResumesToTheSameWeightsAloneOrBesideOthers) {
  const Recipe both = recipe(tiny_member("first") + tiny_member("student", GetParam()),
                             {"training.optimiser=muon", "training.live=0.5"});
  ASSERT_TRUE(train(both, "together"));
  EXPECT_FALSE(train(both, "apart", "first"));
  EXPECT_FALSE(train(both, "apart", "student", 4));
  EXPECT_TRUE(train(both, "apart", "", 3));
  EXPECT_TRUE(weights("apart", "student") == weights("together", "student"));
  EXPECT_FALSE(fs::exists(scratch_ / "apart/student.checkpoint"));
}

INSTANTIATE_TEST_SUITE_P(All, Regime,
                         testing::Values("regime = 'mean-teacher'", "regime = 'uda'",
                                         "regime = 'noisy-student'\nteacher = 'first'",
                                         "regime = 'pseudo-strong'\nteacher = 'first'"));

TEST_F(Training, DistillationPullsTheEmbeddingTowardsTheTeachers) {
  const MemberSpec member = recipe(tiny_member("student")).manifest.members[0];
  nets::Weights weights({}, 0, at::kCPU);
  const nets::Network network(member, 2, weights, nullptr);
  const training::DistillationHead distillation_head(weights, network, 32, {.classes = 3, .patch = 2560});
  const training::TeacherView view{.embedding = at::rand({2, 5, 32}), .scores = at::rand({2, 5, 3})};
  nets::Pass pass;
  network.forward([](const FrontEnd&) { return at::rand({2, 80, 64}); }, pass);
  distillation_head.loss(pass.out.embedding, view).backward();
  EXPECT_GT(weights.trained().at("stages.0.weight").grad().abs().sum().item<float>(), 0);
}

TEST_F(Training, LearnsTheClasses) {
  ASSERT_TRUE(train(recipe(tiny_member("only"),
                           {"training.epoch_steps=150", "training.rate=0.01", "training.mixup=0",
                            "training.spec_augment=false", "training.cool_down=0.5", "batch.held_out=30"}),
                    "model"));
  EXPECT_GT(last_.validation.value_or(training::Validation()).intersection_f1, 0.6);
}

TEST_F(Training, GoesOnFromAnotherModelsMember) {
  ASSERT_TRUE(train(recipe(tiny_member("only"), {"seed=1"}), "first"));
  const std::string start = "training.start_from_model=" + (scratch_ / "first").native();
  ASSERT_TRUE(train(recipe(tiny_member("only"), {start, "training.rate=0.0002"}), "second"));
  EXPECT_THAT(first_layer("second", "only"), Pointwise(FloatNear(0.003), first_layer("first", "only")));
  EXPECT_NE(first_layer("second", "only"), first_layer("first", "only"));
  EXPECT_THAT(error_of([&] { train(recipe(tiny_member("other"), {start}), "third"); }),
              HasSubstr("no member other"));

  fs::rename(scratch_ / "clips/_other", scratch_ / "clips/Hiss");
  ASSERT_TRUE(train(recipe(tiny_member("only"), {start, "training.rate=0.0002"}), "more classes"));
  EXPECT_THAT(first_layer("more classes", "only"), Pointwise(FloatNear(0.003), first_layer("first", "only")));
}

TEST_F(Training, ResumesWithoutTheModelThatItStartedFrom) {
  ASSERT_TRUE(train(recipe(tiny_member("only")), "first"));
  const std::string start = "training.start_from_model=" + (scratch_ / "first").native();
  ASSERT_FALSE(train(recipe(tiny_member("only"), {start}), "second", "", 1));
  fs::remove_all(scratch_ / "first");
  EXPECT_TRUE(train(recipe(tiny_member("only"), {start}), "second"));
}

TEST_F(Training, FramesNearAnEdgeCanWeighMore) {
  const auto loss_with = [&](const std::string& edges) {
    train(recipe(tiny_member("only"), {"training.mixup=0", "batch.weak=0", "training.edges=" + edges}), edges,
          "", 1);
    return last_.labelled_loss;
  };
  const double ratio = loss_with("1") / loss_with("0");
  EXPECT_GT(ratio, 1.05);
  EXPECT_LT(ratio, 1.8);
}

TEST_F(Training, PeaksAddToTheLoss) {
  const auto loss_with = [&](const std::string& peaks) {
    train(recipe(tiny_member("only"), {"batch.weak=0", "training.peaks=" + peaks}), peaks, "", 1);
    return last_.labelled_loss;
  };
  EXPECT_GT(loss_with("1"), loss_with("0") + 0.3);
}

TEST_F(Training, StopsEarlyAndKeepsTheBestEpoch) {
  const std::string members =
      tiny_member("run") + tiny_member("epoch-1", "from_member = 'run'\nfrom_epoch = 1");
  ASSERT_TRUE(train(recipe(members, {"training.epochs=60", "training.epoch_steps=10", "training.patience=2",
                                     "training.rate=0.01"}),
                    "early"));
  ASSERT_LT(last_.epoch, 60);
  const auto after = [&](std::int64_t epochs) {
    const std::string name = std::to_string(epochs);
    EXPECT_TRUE(train(recipe(members, {"training.epochs=" + name, "training.epoch_steps=10",
                                       "training.patience=0", "training.rate=0.01"}),
                      name));
    return weights(name, "run");
  };
  const std::int64_t last = last_.epoch;
  const std::string first = after(1);
  EXPECT_TRUE(weights("early", "run") == after(last - 2));
  EXPECT_FALSE(weights("early", "run") == after(last));
  EXPECT_TRUE(weights(std::to_string(last), "epoch-1") == first);
  EXPECT_TRUE(weights("early", "epoch-1") == first);
}

TEST_F(Training, DoesNotTakeAnotherNetworksWeightsForItsOwn) {
  ASSERT_TRUE(train(recipe(tiny_member("only")), "model"));
  EXPECT_THAT(error_of([&] { train(recipe(tiny_member("only"), {"members.only.options.gru=32"}), "model"); }),
              HasSubstr("was made for other"));
}

TEST(ImageWeights, FitASpectrogram) {
  const nets::Tensors image{{"patch_embed.proj.weight", at::rand({4, 3, 2, 2})},
                            {"pos_embed", at::rand({1, 10, 4})}};
  const nets::Tensors fitted = training::adapt_image_weights(
      image, {{"time_positions", at::rand({3, 4})}, {"band_positions", at::rand({5, 4})}});
  EXPECT_TRUE(
      fitted.at("patch_embed.proj.weight").allclose(image.at("patch_embed.proj.weight").sum(1, true)));
  EXPECT_TRUE(fitted.at("time_positions")[0].allclose(image.at("pos_embed")[0].slice(0, 1, 4).mean(0)));
  EXPECT_EQ(fitted.at("band_positions").size(0), 5);
}

}  // namespace
}  // namespace sed::test
