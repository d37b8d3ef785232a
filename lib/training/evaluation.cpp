#include "training/evaluation.h"

#include <atomic>
#include <future>

#include "engine/device.h"
#include "engine/runtime.h"
#include "nets/network.h"
#include "sed/median_filter.h"
#include "training/data/audio_file.h"

namespace sed::training {
namespace {

metrics::Track score_file(const std::shared_ptr<Engine>& engine, const Schedule& schedule,
                          const std::filesystem::path& path) {
  Ensemble ensemble(engine, schedule);
  std::optional<MelSpectrogram> spectrogram;
  Scores rows;
  const auto keep = [&](const Scores& more) { rows.insert(rows.end(), more.begin(), more.end()); };
  stream_audio(path, [&](std::span<const float> samples, int channels) {
    if (!spectrogram)
      spectrogram = MelSpectrogram({engine->model().front_ends, channels, -1, ensemble.block()});
    keep(ensemble.push(spectrogram->push(samples)));
  });
  keep(ensemble.push(spectrogram->drain()));
  keep(ensemble.drain());
  return metrics::Track::of(rows, ensemble.layout());
}

int cores() { return static_cast<int>(std::max(1U, std::thread::hardware_concurrency())); }

}  // namespace

std::vector<metrics::Track> score_clips(const std::shared_ptr<Engine>& engine, const Schedule& schedule,
                                        const metrics::Truth& truth, const std::filesystem::path& folder) {
  for (const metrics::Truth::Clip& clip : truth.clips) audio_length(folder / clip.file_name);
  std::vector<metrics::Track> tracks(truth.clips.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(cores());
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < tracks.size(); i = next++) {
        tracks[i] = score_file(engine, schedule, folder / truth.clips[i].file_name);
      }
    });
  }
  for (auto& worker : workers) worker.get();
  return tracks;
}

std::shared_ptr<Engine> open_member(const std::filesystem::path& model, const std::string& member,
                                    const std::string& device) {
  return Engine::Runtime::start(model, open_device(device), 0, member);
}

double multiply_adds_per_second(const std::shared_ptr<Engine>& engine) {
  constexpr int kCountedHops = 8;
  Ensemble ensemble(engine);
  MelSpectrogram spectrogram({.front_ends = engine->model().front_ends, .block = ensemble.block()});
  const Features filling = spectrogram.push(Audio(Schedule().window + 2 * ensemble.hop()));
  ensemble.catch_up({&filling, 1});
  const std::int64_t before = engine->stats().multiply_adds;
  ensemble.push(spectrogram.push(Audio(kCountedHops * ensemble.hop())));
  return static_cast<double>(engine->stats().multiply_adds - before) /
         to_seconds(kCountedHops * ensemble.hop());
}

std::vector<Samples> built_in_delays(const std::shared_ptr<Engine>& engine) {
  const Ensemble ensemble(engine);
  const MedianFilter filter(ensemble.layout());
  const Samples shared =
      ensemble.longest_wait() + MelSpectrogram({.front_ends = engine->model().front_ends}).latency();
  std::vector<Samples> delays;
  for (const int frames : filter.layout().delays) delays.push_back(shared + frames * filter.layout().frame);
  return delays;
}

std::int64_t count_parameters(const MemberSpec& member, int classes) {
  nets::Weights own({}, 0, at::kCPU);
  nets::Weights backbone({}, 0, at::kCPU);
  const nets::Network network(member, classes, own, &backbone);
  return own.parameter_count() + backbone.parameter_count();
}

}  // namespace sed::training
