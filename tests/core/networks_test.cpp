#include "model/locate.h"
#include "support/files.h"
#include "support/instruction_sets.h"
#include "support/seeded.h"
#include "support/tensors.h"

namespace sed::test {
namespace {

const FrontEnds& all_front_ends() {
  static const FrontEnds kAll{&FrontEnd::named("f64"), &FrontEnd::named("f128"), &FrontEnd::named("whisper"),
                              &FrontEnd::named("yamnet")};
  return kAll;
}

void expect_reference(const std::string& description, nets::Weights& weights,
                      const std::string& options = "") {
  static const nets::Tensors kReference = nets::load_tensors(fixture("networks.safetensors"));
  static const Features kFeatures = features_of(seeded_audio(33'600), all_front_ends());
  const nets::Network network(member_of(description + options), 10, weights, &weights);
  nets::Pass pass{.wants_clip_scores = true};
  const at::Tensor frames = network.forward(tensors_of(kFeatures, all_front_ends(), kFeatures.end), pass);
  EXPECT_THAT(values_of(frames),
              Pointwise(FloatNear(5e-5), values_of(kReference.at(description + "/frames"))));
  EXPECT_THAT(values_of(pass.out.clip_scores),
              Pointwise(FloatNear(5e-5), values_of(kReference.at(description + "/clip"))));
}

class Architecture : public testing::TestWithParam<const char*> {};

TEST_P(Architecture, EqualsPyTorchWhenFrozenAndWhenTrainable) {
  const nets::Tensors tensors = seeded_tensors(member_of(GetParam()));
  nets::Weights frozen(tensors, "seeded", {});
  expect_reference(GetParam(), frozen);
  nets::Weights trainable(tensors, 0, at::kCPU);
  expect_reference(GetParam(), trainable);
}

INSTANTIATE_TEST_SUITE_P(All, Architecture,
                         testing::Values("crnn", "crnn activation = \"relu\"", "crnn front_end = \"f64\"",
                                         "crnn-small", "rcrnn", "rcrnn activation = \"relu\"", "rcrnn-passt",
                                         "rcrnn-passt pool_frames = 5", "cdur", "cdur-mr", "vit-gru", "passt",
                                         "efficientnet-b0", "mobilenet-v2", "stream-crnn", "whisper-gru"));

TEST(Kernels, AgreeOnEveryInstructionSetOfThisMachine) {
  on_every_instruction_set([] {
    for (const char* description : {"crnn-small", "efficientnet-b0"}) {
      nets::Weights frozen(seeded_tensors(member_of(description)), "seeded", {});
      expect_reference(description, frozen);
    }
  });
}

TEST(CarriedGru, ScoresAClipAsThePlainOneDoes) {
  const nets::Tensors tensors = seeded_tensors(member_of("stream-crnn"));
  nets::Weights frozen(tensors, "seeded", {});
  expect_reference("stream-crnn", frozen, " carry = true");
  nets::Weights trainable(tensors, 0, at::kCPU);
  expect_reference("stream-crnn", trainable, " carry = true");
}

TEST(Yamnet, AgreesWithLiteRtOnSingleWindows) {
  const auto file =
      find_backbone(read_backbones(Table::load(source_root() / "models/audioset/model.toml")).front());
  if (!file) GTEST_SKIP() << "YAMNet is not at hand.";
  nets::Weights weights(nets::load_tensors(*file), "YAMNet", {});
  MemberSpec member = member_of("yamnet");
  member.integers = true;
  const nets::Network network(member, 521, weights, &weights);
  const at::Tensor expected = nets::load_tensors(fixture("yamnet.safetensors")).at("scores");
  const Features features = features_of(seeded_audio(64'000), all_front_ends());
  const at::Tensor frames = tensors_of(features, all_front_ends(), features.end)(FrontEnd::named("yamnet"));
  for (int window = 0; const int first : {2, 102, 252}) {
    nets::Pass pass;
    const at::Tensor scores =
        network.forward([&](const FrontEnd&) { return frames.narrow(1, first, 96); }, pass)[0][1];
    // One step of LiteRT's logits is 0.35, which moves a score by up to 0.09.
    EXPECT_THAT(values_of(scores), Pointwise(FloatNear(0.09), values_of(expected[window++])));
    EXPECT_GT(scores.max().item<float>(), 0.15);
  }
}

}  // namespace
}  // namespace sed::test
