#include <ATen/Parallel.h>
#include <dlfcn.h>

#include <future>

#include "engine/device.h"
#include "engine/loaded_model.h"
#include "engine/runtime.h"
#include "model/locate.h"
#include "sed/device.h"
#include "sed/names.h"
#include "support/files.h"
#include "support/models.h"
#include "support/seeded.h"
#include "support/tensors.h"

namespace sed::test {
namespace {

constexpr const char* kOwnDelays =
    "lookahead = 0.1\nclasses.c3.lookahead = 0\nclasses.c7.lookahead = 0.9\nclasses.c5.bridge = 0.5\n";

/// A member's score for the ensemble's frame whose centre is `centre`, from head(last window of trunk(all
/// input)).
class PlainMember {
 public:
  PlainMember(const nets::Network& network, const Features& features, const FrontEnds& front_ends,
              Samples end, Samples window)
      : frame_(static_cast<double>(network.frame())) {
    const Samples begin =
        std::max<Samples>(0, end / network.step() - window / network.step()) * network.step();
    begin_ = static_cast<double>(begin);
    nets::Pass pass;
    nets::Network::Windows windows;
    for (const nets::Network::Path& path : network.paths()) {
      const at::Tensor all = tensors_of(features, front_ends, end)(*path.front_end).unsqueeze(3);
      windows.push_back({path.trunk.forward({all}, pass).values.slice(1, begin / path.trunk_stride)});
    }
    const at::Tensor scores = network.head(windows, pass);
    scores_ = values_of(scores);
    width_ = scores.size(2);
  }

  double at(double centre, std::size_t c) const {
    const std::size_t last = scores_.size() / width_ - 1;
    const double position = std::clamp((centre - begin_) / frame_ - 0.5, 0.0, static_cast<double>(last));
    const auto before = static_cast<std::size_t>(position);
    return std::lerp(scores_[before * width_ + c], scores_[std::min(before + 1, last) * width_ + c],
                     position - std::floor(position));
  }

 private:
  double frame_, begin_ = 0;
  std::vector<float> scores_;
  std::size_t width_ = 0;
};

float plainly_bridged(const std::function<double(std::int64_t)>& score, std::int64_t frame, std::int64_t gap,
                      std::int64_t frames) {
  double level = score(frame);
  for (std::int64_t before = std::max<std::int64_t>(0, frame - gap); before < frame; ++before) {
    for (std::int64_t after = frame + 1; after < std::min(frames, before + gap + 2); ++after)
      level = std::max(level, std::min(score(before), score(after)));
  }
  return static_cast<float>(level);
}

/// The definition, computed naively and with LibTorch alone: for each class, its score for every frame.
std::vector<std::vector<float>> by_definition(const fs::path& folder, const std::vector<float>& audio,
                                              Samples window, std::vector<Samples> hop_ends,
                                              std::optional<Samples> lookahead = {}) {
  const LoadedModel model(folder, {}, "");
  const Manifest manifest = Manifest::load(folder);
  std::vector<std::unique_ptr<nets::Network>> networks;
  for (const MemberSpec& member : manifest.members)
    networks.push_back(load_network(folder, manifest, member, {.kernels = false}));
  const Features features = features_of(audio, model.info.front_ends);
  const Samples frame = model.info.frame;
  std::vector<std::vector<float>> columns(manifest.classes.labels.size());
  hop_ends.push_back(features.end);
  for (const Samples& end : hop_ends) {
    std::vector<PlainMember> members;
    for (const auto& network : networks)
      members.emplace_back(*network, features, model.info.front_ends, end, window);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const Samples wait =
          &end == &hop_ends.back()
              ? 0
              : units_covering(lookahead.value_or(model.info.classes.lookaheads[c]), frame) * frame;
      const auto mean_at = [&](std::int64_t index) {
        const double centre = (static_cast<double>(index) + 0.5) * static_cast<double>(frame);
        double sum = 0;
        double total = 0;
        for (std::size_t m = 0; m < members.size(); ++m) {
          const std::string& label = manifest.classes.labels[c];
          const auto own = find_label(label, manifest.labels_of(manifest.members[m]));
          if (!own) continue;
          const double weight = manifest.members[m].weight_of(label);
          sum += weight * members[m].at(centre, *own);
          total += weight;
        }
        return sum / total;
      };
      while ((std::ssize(columns[c]) + 1) * frame <= end - wait) {
        columns[c].push_back(plainly_bridged(mean_at, std::ssize(columns[c]),
                                             model.info.classes.bridges[c] / frame, end / frame));
      }
    }
  }
  return columns;
}

std::vector<Samples> every(Samples hop, const std::vector<float>& audio) {
  std::vector<Samples> ends;
  for (Samples end = hop; end <= std::ssize(audio); end += hop) ends.push_back(end);
  return ends;
}

std::vector<std::vector<float>> columns_of(const Scores& rows, const ScoreLayout& layout) {
  const std::size_t width = layout.columns();
  std::vector<std::vector<float>> columns(width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!is_score(rows[i])) continue;
    EXPECT_EQ(i / width, columns[i % width].size() + layout.delays[i % width]);
    columns[i % width].push_back(rows[i]);
  }
  return columns;
}

std::vector<std::vector<float>> streamed(const std::shared_ptr<Engine>& engine, const Schedule& schedule,
                                         const std::vector<float>& audio, std::uint32_t seed = 0) {
  Ensemble ensemble(engine, schedule);
  MelSpectrogram spectrogram({engine->model().front_ends});
  Scores rows;
  in_random_pieces(audio, 1, 9000, seed,
                   [&](auto piece) { append(rows, ensemble.push(spectrogram.push(piece))); });
  append(rows, ensemble.push(spectrogram.drain()));
  append(rows, ensemble.drain());
  return columns_of(rows, ensemble.layout());
}

void expect_near(const std::vector<std::vector<float>>& actual,
                 const std::vector<std::vector<float>>& expected, float tolerance = 1e-4) {
  for (std::size_t c = 0; c < expected.size(); ++c)
    EXPECT_THAT(actual[c], Pointwise(FloatNear(tolerance), expected[c])) << "class " << c;
}

class Streaming : public testing::Test {
 protected:
  std::shared_ptr<Engine> open(const std::vector<std::string>& members) const {
    return Engine::open(write_seeded_model(scratch_.path(), members, kOwnDelays), "cpu");
  }

  Scratch scratch_;
};

TEST_F(Streaming, TheBaselineEqualsTheDefinitionOn35Seconds) {
  const std::vector<float> audio = seeded_audio(to_samples(35));
  const auto columns = streamed(open({"crnn"}), {.hop = 3840}, audio);
  ASSERT_EQ(columns[0].size(), 546U);
  expect_near(columns, by_definition(scratch_.path(), audio, to_samples(10), every(3840, audio)));
}

TEST_F(Streaming, MixedFrontEndsAndFrameRatesEqualTheDefinitionOn35Seconds) {
  const std::vector<float> audio = seeded_audio(to_samples(35) + 77);
  const auto columns =
      streamed(open({"crnn-small", "stream-crnn", "crnn front_end = \"f64\""}), {.hop = 7000}, audio);
  ASSERT_EQ(columns[0].size(), 875U);
  expect_near(columns, by_definition(scratch_.path(), audio, to_samples(10), every(7000, audio)));
}

class StreamingArchitecture : public Streaming, public testing::WithParamInterface<const char*> {};

TEST_P(StreamingArchitecture, EqualsTheDefinition) {
  const std::vector<float> audio = seeded_audio(to_samples(4.3));
  const auto columns = streamed(open({GetParam()}), {to_samples(2), 6400}, audio);
  expect_near(columns, by_definition(scratch_.path(), audio, to_samples(2), every(6400, audio)));
}

TEST_P(StreamingArchitecture, EqualsTheDefinitionWithHopsThatGoThroughInPieces) {
  const std::vector<float> audio = seeded_audio(to_samples(8.3));
  const auto columns = streamed(open({GetParam()}), {to_samples(8), 56'000}, audio);
  expect_near(columns, by_definition(scratch_.path(), audio, to_samples(8), every(56'000, audio)));
}

TEST_P(StreamingArchitecture, ScoresEveryWholeFrameOfTheShortestStreamsAndAtLeastOne) {
  const auto engine = open({GetParam()});
  for (const Samples length : {0, 1, 700, 1100, 2600, 5200}) {
    EXPECT_EQ(std::ssize(streamed(engine, {.hop = 480}, seeded_audio(length))[3]),
              std::max(std::min<Samples>(1, length), length / engine->model().frame));
  }
}

INSTANTIATE_TEST_SUITE_P(All, StreamingArchitecture,
                         testing::Values("rcrnn", "cdur-mr", "vit-gru", "passt", "efficientnet-b0",
                                         "rcrnn-passt pool_frames = 5", "stream-crnn carry = true"));

class ShippedModel : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    for (const Backbone& backbone : Manifest::load(folder_).backbones) {
      if (!find_backbone(backbone)) GTEST_SKIP() << "YAMNet is not at hand.";
    }
  }

  fs::path folder_ = source_root() / "models" / GetParam();
};

TEST_P(ShippedModel, EqualsTheDefinitionInFloatsAndComesNearItInIntegers) {
  const std::vector<float> audio = seeded_audio(to_samples(5.3));
  const auto exact = Engine::Runtime::start(folder_, {{.kernels = false}}, 1);
  const bool in_8_bits = std::ranges::contains(Manifest::load(folder_).members, 8, &MemberSpec::bits);
  for (const Samples hop : {11'000, 35'000}) {
    const Schedule schedule{to_samples(5), hop};
    const auto expected = by_definition(folder_, audio, schedule.window, every(hop, audio));
    expect_near(streamed(exact, schedule, audio), expected);
    expect_near(streamed(Engine::open(folder_, "cpu"), schedule, audio), expected, in_8_bits ? 0.02 : 1e-3);
  }
}

// Rounding would blow the slightest difference up to its own size.
TEST_P(ShippedModel, GivesTheSameBitsHoweverTheAudioIsCutAndBatched) {
  const auto engine = Engine::open(folder_, "cpu", 1);
  const auto listen = [&](std::uint32_t shift, std::uint32_t seed) {
    std::vector<float> audio = seeded_audio(to_samples(4));
    std::ranges::rotate(audio, audio.begin() + 3001L * shift);
    return streamed(engine, {to_samples(3)}, audio, seed);
  };
  std::vector<std::future<std::vector<std::vector<float>>>> together;
  for (std::uint32_t stream = 0; stream < 8; ++stream)
    together.push_back(std::async(std::launch::async, listen, stream, stream + 1));
  for (auto& result : together) result.wait();
  for (std::uint32_t stream = 0; stream < 8; ++stream) EXPECT_EQ(together[stream].get(), listen(stream, 0));
}

INSTANTIATE_TEST_SUITE_P(All, ShippedModel, testing::Values("default", "small", "tag"));

TEST_F(Streaming, AFileOfOneWindowIsOnePlainPass) {
  const auto engine = open({"crnn-small"});
  for (const double seconds : {8.5, 10.0}) {
    const std::vector<float> audio = seeded_audio(to_samples(seconds));
    const std::int64_t hops = engine->stats().hops;
    expect_near(streamed(engine, Schedule::for_files(engine->model()), audio),
                by_definition(scratch_.path(), audio, to_samples(10), {}));
    EXPECT_EQ(engine->stats().hops, hops + 1);
  }
}

TEST_F(Streaming, AClipLevelMemberScoresAFileInChunksEndToEnd) {
  const auto engine = open({"mobilenet-v2"});
  const std::vector<float> audio = seeded_audio(to_samples(20));
  const auto columns = streamed(engine, Schedule::for_files(engine->model()), audio);
  expect_near(columns, by_definition(scratch_.path(), audio, to_samples(10), {to_samples(10)}, 0));
  EXPECT_EQ(columns[0][0], columns[0][99]);
  EXPECT_NE(columns[0][99], columns[0][100]);
}

TEST_F(Streaming, CatchingUpTakesFewPassesAndSkipsNoFrame) {
  const auto engine = open({"crnn-small"});
  const std::vector<float> audio = seeded_audio(to_samples(12));
  const Features features = features_of(audio, engine->model().front_ends);
  Ensemble ensemble(engine, {.hop = to_samples(0.5)});
  const std::int64_t hops = engine->stats().hops;
  Scores rows = ensemble.catch_up({&features, 1});
  append(rows, ensemble.drain());
  EXPECT_EQ(engine->stats().hops, hops + 2);
  expect_near(columns_of(rows, ensemble.layout()),
              by_definition(scratch_.path(), audio, to_samples(10), {to_samples(9)}));
}

TEST_F(Streaming, StreamsShareAnEngineAndBatchesButNotResults) {
  const auto engine = open({"crnn-small", "stream-crnn"});
  ASSERT_EQ(Engine::open(scratch_.path(), "cpu"), engine);
  const auto listen = [&](std::uint32_t stream) {
    std::vector<float> audio = seeded_audio(to_samples(5 + 0.1 * stream));
    std::ranges::rotate(audio, audio.begin() + 3001L * stream);
    return streamed(engine, {to_samples(2)}, audio, stream);
  };
  const std::uint32_t count = 4 * std::max(3U, std::thread::hardware_concurrency());
  std::vector<std::future<std::vector<std::vector<float>>>> together;
  for (std::uint32_t stream = 0; stream < count; ++stream)
    together.push_back(std::async(std::launch::async, listen, stream % 16));
  for (auto& result : together) result.wait();
  EXPECT_LT(engine->stats().batches, engine->stats().hops);
  for (std::uint32_t stream = 0; stream < count; ++stream)
    expect_near(together[stream].get(), listen(stream % 16), 1e-6);
}

/// LibTorch settles at its first convolution whether it has CUDA, so the GPU is opened before any test runs.
class GpuFirst : public testing::Environment {
  void SetUp() override { open_device("auto"); }
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const testing::Environment* const kGpuFirst = testing::AddGlobalTestEnvironment(new GpuFirst);

/// What runs on a GPU, compared with the CPU's kernels.
class Parity : public Streaming {
 protected:
  void expect_every_kind_of_layer_agrees(const Device& device, float tolerance) const {
    write_seeded_model(scratch_.path(),
                       {"crnn", "rcrnn", "cdur-mr", "vit-gru", "efficientnet-b0", "stream-crnn"}, kOwnDelays);
    expect_agreement(device, {to_samples(2), 6400}, 3, tolerance);
  }

  /// Long enough to fill the window, after which the recorded hops apply.
  void expect_live_hops_agree(const Device& device, float tolerance) const {
    write_seeded_model(scratch_.path(), {"crnn-small", "stream-crnn carry = true"}, kOwnDelays);
    expect_agreement(device, {}, 13, tolerance);
  }

  void expect_agreement(const Device& device, const Schedule& schedule, double seconds,
                        float tolerance) const {
    const auto listen = [&](const std::shared_ptr<Engine>& engine, std::uint32_t stream) {
      std::vector<float> audio = seeded_audio(to_samples(seconds));
      std::ranges::rotate(audio, audio.begin() + 3001L * stream);
      return streamed(engine, schedule, audio, stream);
    };
    const auto engine = Engine::Runtime::start(scratch_.path(), device, 1);
    const auto cpu = Engine::open(scratch_.path(), "cpu");
    std::vector<std::future<std::vector<std::vector<float>>>> streams;
    for (std::uint32_t stream = 0; stream < 3; ++stream)
      streams.push_back(std::async(std::launch::async, listen, engine, stream));
    for (std::uint32_t stream = 0; stream < 3; ++stream)
      expect_near(streams[stream].get(), listen(cpu, stream), tolerance);
  }

  /// Stands in for CUDA graphs: a replay runs the recorded work again, on the recorded inputs.
  static Device rehearsal(const std::function<void()>& on_replay) {
    const auto record = [on_replay](const Recorder::Work& work) {
      return [on_replay, work] {
        on_replay();
        work();
      };
    };
    return {{.kernels = false}, {record, {1, 4}}};
  }

  static constexpr float kHalfTolerance = 0.02;
};

TEST_F(Parity, LibTorchAloneAgreesWithTheKernels) {
  expect_every_kind_of_layer_agrees({{.kernels = false}}, 1e-4);
}

TEST_F(Parity, HalfPrecisionAgreesWithTheKernels) {
  expect_every_kind_of_layer_agrees({{.kernels = false, .precision = at::kHalf}}, kHalfTolerance);
}

TEST_F(Parity, RecordedHopsAgreeAndAreReplayed) {
  int replays = 0;
  expect_live_hops_agree(rehearsal([&] { ++replays; }), 1e-4);
  // Each member's trunk and head: 16 hops while warming up, and the streams' last 12.
  EXPECT_GE(replays, 4 * (16 + 12));
}

TEST_F(Parity, NothingIsRecordedForFiles) {
  write_seeded_model(scratch_.path(), {"stream-crnn"}, kOwnDelays);
  int replays = 0;
  const auto engine = Engine::Runtime::start(scratch_.path(), rehearsal([&] { ++replays; }), 1);
  streamed(engine, Schedule::for_files(engine->model()), seeded_audio(to_samples(20)));
  EXPECT_EQ(replays, 0);
}

TEST_F(Parity, AutoTakesTheCpuIfTheModelFailsOnTheGpu) {
  write_seeded_model(scratch_.path(), {"stream-crnn"}, kOwnDelays);
  Device broken = rehearsal([] {});
  broken.placement.precision = at::kBool;  // for which there is no convolution
  const auto engine = Engine::Runtime::start_or_fall_back(scratch_.path(), broken, 1, true);
  EXPECT_THAT(engine->warning(), HasSubstr("Running on the CPU. The model failed"));
  EXPECT_FALSE(streamed(engine, {}, seeded_audio(8000)).front().empty());
  EXPECT_THAT(error_of([&] { Engine::Runtime::start_or_fall_back(scratch_.path(), broken, 1, false); }),
              HasSubstr("The model failed"));
}

TEST_F(Parity, RunningOutOfDeviceMemoryIsAnError) {
  write_seeded_model(scratch_.path(), {"stream-crnn"}, kOwnDelays);
  bool full = false;
  const Device device = rehearsal([&] { TORCH_CHECK_WITH(OutOfMemoryError, !full, "out of memory"); });
  const auto engine = Engine::Runtime::start(scratch_.path(), device, 1);
  full = true;
  EXPECT_THAT(error_of([&] { streamed(engine, {}, seeded_audio(to_samples(11))); }),
              HasSubstr("out of memory"));
}

TEST_F(Parity, CudaAgreesWithTheCpu) {
  const DeviceChoice device = choose_device("auto");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment
  ASSERT_TRUE(device.name != "cpu" || std::getenv("SED_TEST_NEEDS_GPU") == nullptr) << device.warning;
  if (device.name == "cpu") GTEST_SKIP() << "There is no usable GPU. " << device.warning;
  expect_every_kind_of_layer_agrees(open_device("cuda"), kHalfTolerance);
  expect_live_hops_agree(open_device("cuda"), kHalfTolerance);
}

TEST(Device, OneThatIsNotThereIsAnError) {
  EXPECT_THAT(error_of([] { Engine::open(tone_model(), "gpu"); }), HasSubstr("Unknown device"));
  EXPECT_THAT(error_of([] { Engine::open(tone_model(), "cuda:99"); }), HasSubstr("CUDA is not available"));
}

TEST(Device, WithoutADriverNoCudaLibraryIsLoaded) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "There is an NVIDIA driver.";
  EXPECT_THAT(error_of([] { Engine::open(tone_model(), "cuda"); }), HasSubstr("CUDA is not available"));
  EXPECT_THAT(read_file("/proc/self/maps"), Not(HasSubstr("libtorch_cuda")));
}

TEST_F(Streaming, LeavesTheHostsThreadSettingsAlone) {
  const int before = at::get_num_threads();
  at::set_num_threads(3);
  streamed(open({"crnn-small"}), {}, seeded_audio(8000));
  EXPECT_EQ(at::get_num_threads(), 3);
  EXPECT_EQ(std::async(std::launch::async, at::get_num_threads).get(), 3);
  at::set_num_threads(before);
}

TEST_F(Streaming, LeavesAloneTheOpenMpSettingsOfAThreadThatNeverUsedLibTorch) {
  const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  if (set == nullptr) GTEST_SKIP() << "This LibTorch has no OpenMP.";
  const fs::path folder = write_seeded_model(scratch_.path(), {"crnn-small"}, kOwnDelays);
  const auto host = [&] {
    set(123);
    streamed(Engine::open(folder, "cpu"), {}, seeded_audio(8000));
    return get();
  };
  EXPECT_EQ(std::async(std::launch::async, host).get(), 123);
}

}  // namespace
}  // namespace sed::test
