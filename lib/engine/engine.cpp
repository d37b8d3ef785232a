#include <sys/stat.h>

#include <format>
#include <future>
#include <map>
#include <set>

#include "common/fail.h"
#include "common/text.h"
#include "engine/loaded_model.h"
#include "engine/runtime.h"
#include "engine/sliding_window.h"

namespace sed {
namespace {

// The new audio in a batch. On the CPU more would only push the layers' outputs out of the cache.
constexpr Samples kCpuBatch = Samples{4} * kSampleRate;
constexpr Samples kGpuBatch = Samples{256} * kSampleRate;

constexpr auto kDiscard = [](const std::vector<MemberFrames>& /*scores*/, HopRows /*rows*/) {};

/// Runs a little silence, so that no stream's first hop pays for paging in code and starting threads. A GPU
/// whose cuDNN or memory fails does so here.
void warm_up(const std::shared_ptr<Engine>& engine) {
  constexpr Samples kLength = kSampleRate / 5;
  MelSpectrogram spectrogram({engine->model().front_ends});
  SlidingWindow window(engine, {.hop = kLength, .lookahead = 0});
  window.append(spectrogram.push(std::vector<float>(kLength + spectrogram.latency())));
  window.run_due_hops(false, kDiscard);
}

/// Changes when a file of the model does.
std::string fingerprint(const std::filesystem::path& folder) {
  std::set<std::string> files;
  std::error_code unreadable;  // loading says so
  for (const auto& entry : std::filesystem::directory_iterator(folder, unreadable)) {
    struct stat status{};
    const bool loaded =
        entry.path().filename() == Manifest::kFileName || entry.path().extension() == ".safetensors";
    if (!loaded || stat(entry.path().c_str(), &status) != 0) continue;
    files.insert(std::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec));
  }
  return joined(files, " ");
}

/// The process's engine for one model and device.
struct Slot {
  std::mutex mutex;  // guards both; held while loading, so that the model is loaded once
  std::string fingerprint;
  std::weak_ptr<Engine> engine;
};

Slot& slot_of(const std::string& folder, const std::string& device) {
  static std::mutex mutex;                                                        // guards `slots`
  static auto& slots = *new std::map<std::pair<std::string, std::string>, Slot>;  // in use while exiting
  const std::scoped_lock lock(mutex);
  return slots[{folder, device}];
}

}  // namespace

std::shared_ptr<Engine> Engine::Runtime::start(const std::filesystem::path& folder, const Device& device,
                                               int threads, const std::string& solo) {
  auto engine = std::make_shared<Engine>(std::make_unique<Runtime>(folder, device, solo));
  warm_up(engine);
  engine->runtime_->allow_threads(threads);
  return engine;
}

std::shared_ptr<Engine> Engine::Runtime::start_or_fall_back(const std::filesystem::path& folder,
                                                            const Device& device, int threads,
                                                            bool may_fall_back) {
  try {
    return start(folder, device, threads);
  } catch (const Error& error) {
    if (!may_fall_back || !device.recorder.record) throw;
    return start(folder, Device::instead(error), threads);
  }
}

void Engine::Runtime::prepare_live_hops(const std::shared_ptr<Engine>& engine) {
  constexpr int kHops = 16;  // shapes differ with a hop's place on the members' grids
  if (!engine->runtime_->model_->graphs.enabled()) return;
  std::call_once(engine->runtime_->recorded_, [&] {
    const Schedule live;
    MelSpectrogram spectrogram({engine->model().front_ends});
    SlidingWindow window(engine, live);
    window.append(spectrogram.push(std::vector<float>(live.window + window.hop())));
    window.run_due_hops(true, kDiscard);
    window.record_hops();
    window.append(spectrogram.push(std::vector<float>(kHops * window.hop())));
    window.run_due_hops(false, kDiscard);
  });
}

Engine::Runtime::Runtime(const std::filesystem::path& folder, const Device& device, const std::string& solo)
    : model_(std::make_unique<LoadedModel>(folder, device, solo)),
      device_(device.placement.device.str()),
      warning_(device.warning),
      batcher_(
          [this](Hops hops) {
            model_->graphs.set_recording(std::ranges::all_of(hops, &Hop::recorded));
            multiply_adds_ += model_->run(hops);
            hops_ += std::ssize(hops);
            ++batches_;
          },
          model_->graphs.enabled() ? kGpuBatch : kCpuBatch) {}

Engine::Runtime::~Runtime() = default;

const ModelInfo& Engine::Runtime::model() const { return model_->info; }
const std::vector<Share>& Engine::Runtime::shares() const { return model_->shares; }

void Engine::Runtime::allow_threads(int threads) {
  if (model_->graphs.enabled()) return;
  batcher_.allow_threads(threads > 0 ? threads : static_cast<int>(std::thread::hardware_concurrency()));
}

std::shared_ptr<Engine> Engine::open(const std::string& model, const std::string& device, int threads) {
  const std::filesystem::path folder = find_model(model);
  const Device opened = open_device(device);

  Slot& slot = slot_of(folder, opened.placement.device.str());
  const std::scoped_lock lock(slot.mutex);
  const std::string files = fingerprint(folder);
  if (const std::shared_ptr<Engine> engine = slot.engine.lock();
      engine && files == slot.fingerprint &&
      (device == "auto" || engine->device() == opened.placement.device.str())) {
    engine->runtime_->allow_threads(threads);
    return engine;
  }
  // On a thread of its own, since LibTorch overwrites the OpenMP settings of each thread that computes.
  auto engine = std::async(std::launch::async, [&] {
                  return Runtime::start_or_fall_back(folder, opened, threads, device == "auto");
                }).get();
  slot.engine = engine;
  slot.fingerprint = files;
  return engine;
}

Engine::Engine(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}
Engine::~Engine() = default;

const ModelInfo& Engine::model() const { return runtime_->model(); }
std::string Engine::device() const { return runtime_->device(); }
std::string Engine::warning() const { return runtime_->warning(); }
Engine::Stats Engine::stats() const { return runtime_->stats(); }

}  // namespace sed
