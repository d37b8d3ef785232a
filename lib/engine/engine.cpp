#include <future>
#include <map>

#include "engine/batch.h"
#include "engine/device.h"
#include "engine/runtime.h"

namespace sed {
namespace {

// The new audio in a batch. On the CPU more would only push the layers' outputs out of the cache.
constexpr Samples kCpuBatch = Samples{4} * kSampleRate;
constexpr Samples kGpuBatch = Samples{256} * kSampleRate;

/// Runs a little silence, so that no stream's first hop pays for paging in code and starting threads.
void warm_up(const std::shared_ptr<Engine>& engine) {
  constexpr Samples kLength = kSampleRate / 5;
  MelSpectrogram spectrogram({engine->model().front_ends});
  Ensemble ensemble(engine, {.hop = kLength, .lookahead = 0});
  ensemble.push(spectrogram.push(std::vector<float>(kLength + spectrogram.latency())));
}

/// Records the hops of the model's live schedule, once the window is full.
void record_live_hops(const std::shared_ptr<Engine>& engine, Graphs& graphs) {
  constexpr int kHops = 16;  // shapes differ with a hop's place on the members' grids
  const Schedule live;
  MelSpectrogram spectrogram({engine->model().front_ends});
  Ensemble ensemble(engine, live);
  const Features filling = spectrogram.push(std::vector<float>(live.window + ensemble.hop()));
  ensemble.catch_up({&filling, 1});
  graphs.set_recording(true);
  ensemble.push(spectrogram.push(std::vector<float>(kHops * ensemble.hop())));
  graphs.set_recording(false);
}

}  // namespace

std::shared_ptr<Engine> Engine::Runtime::start(const std::filesystem::path& folder, const Device& device,
                                               int threads, const std::string& solo) {
  auto engine = std::make_shared<Engine>(std::make_unique<Runtime>(folder, device, solo));
  Graphs& graphs = *engine->runtime_->graphs_;
  graphs.enabled() ? record_live_hops(engine, graphs) : warm_up(engine);
  engine->runtime_->allow_threads(threads);
  return engine;
}

Engine::Runtime::Runtime(const std::filesystem::path& folder, const Device& device, const std::string& solo)
    : model_(std::make_unique<LoadedModel>(folder, device.placement, solo)),
      graphs_(std::make_unique<Graphs>(device.recorder)),
      device_(device.placement.device.str()),
      batcher_(
          [this, where = device.placement.device](std::span<Hop* const> hops) {
            multiply_adds_ += run_batch(*model_, where, *graphs_, hops);
            hops_ += std::ssize(hops);
            ++batches_;
          },
          graphs_->enabled() ? kGpuBatch : kCpuBatch) {
  for (std::size_t i = 0; i < model_->networks.size(); ++i) {
    members_.push_back({model_->shares[i], model_->networks[i].frame()});
  }
}

Engine::Runtime::~Runtime() = default;

const ModelInfo& Engine::Runtime::model() const { return model_->info; }

void Engine::Runtime::allow_threads(int threads) {
  if (graphs_->enabled()) return;
  batcher_.allow_threads(threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency()));
}

std::shared_ptr<Engine> Engine::open(const std::string& model, const std::string& device, int threads) {
  const std::filesystem::path folder = find_model(model);
  const Device opened = open_device(device);

  static std::mutex mutex;  // guards `engines`; held while loading, so that a model is loaded once
  static std::map<std::pair<std::string, std::string>, std::weak_ptr<Engine>> engines;
  const std::scoped_lock lock(mutex);
  std::erase_if(engines, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Engine>& known = engines[{folder, opened.placement.device.str()}];
  std::shared_ptr<Engine> engine = known.lock();
  if (engine) {
    engine->runtime_->allow_threads(threads);
  } else {
    // On a thread of its own, since LibTorch overwrites the OpenMP settings of each thread that computes.
    known = engine =
        std::async(std::launch::async, [&] { return Runtime::start(folder, opened, threads); }).get();
  }
  return engine;
}

Engine::Engine(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}
Engine::~Engine() = default;

const ModelInfo& Engine::model() const { return runtime_->model(); }
std::string Engine::device() const { return runtime_->device(); }
Engine::Stats Engine::stats() const { return runtime_->stats(); }

}  // namespace sed
