// The engine alone, without the front end. usage: engine-bench MODEL [DEVICE [STREAMS]] [Google Benchmark's
// options]
//
// ms_per_s is the whole process's CPU time for each second of audio. On a GPU, read audio_per_s instead.

#include <benchmark/benchmark.h>

#include <ctime>
#include <numeric>
#include <thread>

#include "common/thread_limit.h"
#include "engine/loaded_model.h"
#include "sed/detector.h"
#include "support/seeded.h"
#include "support/tensors.h"

namespace sed::test {
namespace {

/// `work` returns the seconds of audio that it covered.
void measure(benchmark::State& state, const std::function<double()>& work) {
  double seconds = 0;
  const std::clock_t start = std::clock();
  while (state.KeepRunning()) seconds += work();
  state.counters["ms_per_s"] = 1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seconds;
  state.counters["audio_per_s"] = {seconds, benchmark::Counter::kIsRate};
}

/// Streams whose windows are full, each on a thread of its own as in a pipeline.
void stream(benchmark::State& state, const std::shared_ptr<Engine>& engine, const Schedule& schedule,
            int streams) {
  std::vector<Ensemble> ensembles;
  for (int i = 0; i < streams; ++i) ensembles.emplace_back(engine, schedule);
  const Samples hop = ensembles.front().hop();
  MelSpectrogram spectrogram({.front_ends = engine->model().front_ends, .block = ensembles.front().block()});
  const Features filling = spectrogram.push(seeded_audio(schedule.window + hop + spectrogram.latency()));
  for (Ensemble& ensemble : ensembles) ensemble.catch_up({&filling, 1});

  const Samples round = std::max<Samples>(2, to_samples(4) / hop) * hop;
  Features features = spectrogram.push(seeded_audio(round));
  const std::int64_t before = engine->stats().multiply_adds;
  measure(state, [&] {
    std::vector<std::jthread> threads;
    for (Ensemble& ensemble : ensembles) threads.emplace_back([&] { ensemble.push(features); });
    threads.clear();
    features.begin = std::exchange(features.end, features.end + round);
    return to_seconds(round) * streams;
  });
  state.counters["flop"] = {2.0 * static_cast<double>(engine->stats().multiply_adds - before),
                            benchmark::Counter::kIsRate};
}

/// The time of the process's first hop, over the mean of later ones. It must be the first to run.
void first_hop(benchmark::State& state, const std::shared_ptr<Engine>& engine) {
  Detector detector(engine);
  const std::vector<float> audio = seeded_audio(engine->model().hop);
  detector.push(std::span(audio).first(audio.size() / 2));
  std::vector<double> times;
  while (state.KeepRunning()) {
    const std::clock_t start = std::clock();
    detector.push(audio);
    times.push_back(static_cast<double>(std::clock() - start));
  }
  state.counters["later_hops"] =
      times.front() / (std::reduce(times.begin() + 1, times.end()) / static_cast<double>(times.size() - 1));
}

/// Recomputes the whole window at each live hop, with the plain forward pass.
void recompute(benchmark::State& state, const std::filesystem::path& folder, bool kernels) {
  const ThreadLimit one_thread(1);
  const c10::InferenceMode inference;
  const LoadedModel model(folder, {}, "");
  const Manifest manifest = Manifest::load(folder);
  std::vector<std::unique_ptr<nets::Network>> networks;
  for (const MemberSpec& member : manifest.members)
    networks.push_back(load_network(folder, manifest, member, {.kernels = kernels}));
  const Features features = features_of(seeded_audio(Schedule().window), model.info.front_ends);
  measure(state, [&] {
    for (const auto& network : networks) {
      nets::Pass pass;
      network->forward(tensors_of(features, model.info.front_ends, features.end), pass);
    }
    return to_seconds(model.info.hop);
  });
}

}  // namespace
}  // namespace sed::test

int main(int argc, char** argv) try {
  using namespace sed;
  benchmark::Initialize(&argc, argv);
  const auto engine = Engine::open(argc > 1 ? argv[1] : "default", argc > 2 ? argv[2] : "cpu", 1);
  const auto add = [](const char* name, auto function, const auto&... arguments) {
    benchmark::RegisterBenchmark(name, function, arguments...)->UseRealTime()->Unit(benchmark::kMillisecond);
  };
  benchmark::RegisterBenchmark("first_hop", test::first_hop, engine)->Iterations(100);
  add("one_stream", test::stream, engine, Schedule(), 1);
  add("many_streams", test::stream, engine, Schedule(), argc > 3 ? std::stoi(argv[3]) : 32);
  add("file", test::stream, engine, Schedule::for_files(engine->model()), 1);
  add("recompute_with_kernels", test::recompute, engine->model().folder, true);
  add("recompute_with_libtorch", test::recompute, engine->model().folder, false);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "engine-bench: %s\n", error.what());
  return 1;
}
