#include "training/evaluation.h"

#include <atomic>
#include <future>

#include "engine/device.h"
#include "engine/runtime.h"
#include "engine/sliding_window.h"
#include "nets/network.h"
#include "sed/median_filter.h"
#include "training/data/audio_file.h"

namespace sed::training {
namespace {

void hear_file(SlidingWindow window, const FrontEnds& front_ends, const std::filesystem::path& path,
               const SlidingWindow::Receiver& receive) {
  std::optional<MelSpectrogram> spectrogram;
  const auto take = [&](const Features& features) {
    window.append(features);
    window.run_due_hops(false, receive);
  };
  stream_audio(path, [&](std::span<const float> samples, int channels) {
    if (!spectrogram) spectrogram.emplace(MelSpectrogram::Settings{front_ends, channels, -1, window.block()});
    take(spectrogram->push(samples));
  });
  if (spectrogram) take(spectrogram->drain());
  window.drain(receive);
}

/// Calls `receive` with a clip's index and each of its hops, for as many clips at once as there are cores.
void hear_clips(const std::shared_ptr<Engine>& engine, const Schedule& schedule, const metrics::Truth& truth,
                const std::filesystem::path& folder, const auto& receive) {
  for (const metrics::Truth::Clip& clip : truth.clips) {
    const std::filesystem::path path = folder / clip.file_name;
    clip.check_length(to_seconds(audio_length(path)), path);
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < truth.clips.size(); i = next++) {
        hear_file({engine, schedule}, engine->model().front_ends, folder / truth.clips[i].file_name,
                  std::bind_front(receive, i));
      }
    });
  }
  for (auto& worker : workers) worker.get();
}

}  // namespace

std::vector<metrics::Track> score_clips(const std::shared_ptr<Engine>& engine, const Schedule& schedule,
                                        const metrics::Truth& truth, const std::filesystem::path& folder) {
  const ScoreLayout layout = Ensemble(engine, schedule).layout();
  std::vector<Scores> rows(truth.clips.size());
  hear_clips(engine, schedule, truth, folder, [&](std::size_t clip, const auto& members, HopRows range) {
    append_rows(layout, engine->runtime().shares(), members, range, rows[clip]);
  });
  std::vector<metrics::Track> tracks;
  for (Scores& own : rows) tracks.push_back(metrics::Track::of(std::exchange(own, {}), layout));
  return tracks;
}

RecordedClips::RecordedClips(const std::shared_ptr<Engine>& engine, const Schedule& schedule,
                             const metrics::Truth& truth, const std::filesystem::path& folder)
    : layout_(Ensemble(engine, schedule).layout()),
      shares_(engine->runtime().shares()),
      clips_(truth.clips.size()) {
  hear_clips(engine, schedule, truth, folder, [&](std::size_t clip, const auto& members, HopRows range) {
    clips_[clip].emplace_back(members, range);
  });
}

std::vector<metrics::Track> RecordedClips::tracks(const Manifest& manifest) const {
  std::vector<Share> shares = shares_;
  for (std::size_t m = 0; m < shares.size(); ++m)
    shares[m].weights = share_of(manifest, manifest.members[m]).weights;
  std::vector<metrics::Track> tracks;
  for (const auto& hops : clips_) {
    Scores rows;
    for (const auto& [members, range] : hops) append_rows(layout_, shares, members, range, rows);
    tracks.push_back(metrics::Track::of(rows, layout_));
  }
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

std::int64_t count_parameters(const Manifest& manifest, const MemberSpec& member) {
  nets::Weights own({}, 0, at::kCPU);
  nets::Weights backbone({}, 0, at::kCPU);
  const nets::Network network(member, static_cast<int>(manifest.labels_of(member).size()), own, &backbone);
  return own.parameter_count() + backbone.parameter_count();
}

}  // namespace sed::training
