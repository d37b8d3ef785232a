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

}  // namespace

Engine::Runtime::Runtime(const std::filesystem::path& folder, const nets::Placement& placement,
                         const std::string& solo)
    : model_(std::make_unique<LoadedModel>(folder, placement, solo)),
      device_(placement.device.str()),
      batcher_(
          [this, device = placement.device](std::span<Hop* const> hops) {
            multiply_adds_ += run_batch(*model_, device, hops);
            hops_ += std::ssize(hops);
            ++batches_;
          },
          placement.device.is_cpu() ? kCpuBatch : kGpuBatch) {
  for (std::size_t i = 0; i < model_->networks.size(); ++i) {
    members_.push_back({model_->shares[i], model_->networks[i].frame()});
  }
}

Engine::Runtime::~Runtime() = default;

const ModelInfo& Engine::Runtime::model() const { return model_->info; }

std::shared_ptr<Engine> Engine::open(const std::string& model, const std::string& device, int threads) {
  const std::filesystem::path folder = find_model(model);
  const nets::Placement placement{open_device(device)};

  static std::mutex mutex;  // guards `engines`; held while loading, so that a model is loaded once
  static std::map<std::pair<std::string, std::string>, std::weak_ptr<Engine>> engines;
  const std::scoped_lock lock(mutex);
  std::erase_if(engines, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Engine>& known = engines[{folder, placement.device.str()}];
  std::shared_ptr<Engine> engine = known.lock();
  if (!engine) {
    engine = std::make_shared<Engine>(std::make_unique<Runtime>(folder, placement));
    warm_up(engine);
    known = engine;
  }
  if (placement.device.is_cpu()) {
    engine->runtime_->batcher().allow_threads(
        threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency()));
  }
  return engine;
}

Engine::Engine(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}
Engine::~Engine() = default;

const ModelInfo& Engine::model() const { return runtime_->model(); }
std::string Engine::device() const { return runtime_->device(); }
Engine::Stats Engine::stats() const { return runtime_->stats(); }

}  // namespace sed
