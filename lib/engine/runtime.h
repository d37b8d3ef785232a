#pragma once

#include <atomic>

#include "engine/batcher.h"
#include "engine/combine.h"
#include "sed/ensemble.h"

namespace sed {

struct Device;
class LoadedModel;

class Engine::Runtime {
 public:
  /// A new engine, warmed up. With `solo`, only that member runs.
  static std::shared_ptr<Engine> start(const std::filesystem::path& folder, const Device& device, int threads,
                                       const std::string& solo = {});
  /// The same, but with `may_fall_back` on the CPU if the model fails on the GPU.
  static std::shared_ptr<Engine> start_or_fall_back(const std::filesystem::path& folder, const Device& device,
                                                    int threads, bool may_fall_back);
  /// On a GPU, records the model's live hops, once. Files never need them.
  static void prepare_live_hops(const std::shared_ptr<Engine>& engine);

  Runtime(const std::filesystem::path& folder, const Device& device, const std::string& solo);
  ~Runtime();

  const ModelInfo& model() const;
  const std::string& device() const { return device_; }
  const std::string& warning() const { return warning_; }
  const std::vector<Share>& shares() const;
  Stats stats() const { return {hops_, batches_, multiply_adds_}; }
  Batcher& batcher() { return batcher_; }
  /// 0 is one for each core. One thread feeds a GPU.
  void allow_threads(int threads);

 private:
  std::unique_ptr<LoadedModel> model_;
  std::string device_, warning_;
  std::once_flag recorded_;
  std::atomic<std::int64_t> hops_ = 0, batches_ = 0, multiply_adds_ = 0;
  Batcher batcher_;  // last, so that its threads end before the model goes
};

}  // namespace sed
