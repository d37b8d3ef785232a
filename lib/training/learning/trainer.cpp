#include "training/learning/trainer.h"

#include <ATen/Parallel.h>

#include <chrono>
#include <future>
#include <list>
#include <ranges>

#include "common/fail.h"
#include "engine/device.h"
#include "sed/names.h"
#include "training/data/survey.h"
#include "training/learning/learner.h"
#include "training/learning/worker.h"

namespace sed::training {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kCheckpointInterval = std::chrono::seconds(60);
// Each holds the activations of a whole batch.
constexpr std::size_t kMostSideBySide = 4;
constexpr std::size_t kMostSideBySideOnAGpu = 8;

/// Makes the next batches on threads of their own.
class Prefetcher {
 public:
  Prefetcher(const Batches& batches, std::int64_t first_step, at::Device device)
      : batches_(batches), next_step_(first_step) {
    while (workers_.size() < std::clamp(std::thread::hardware_concurrency(), 2U, 16U))
      workers_.emplace_back(device, 1);
  }

  Batch next() {
    for (; queue_.size() <= workers_.size() * 3 / 2; ++next_step_) {
      Worker& worker = workers_[next_step_ % workers_.size()];
      queue_.push_back(worker.run([this, step = next_step_] { return batches_.at_step(step); }));
    }
    Batch batch = queue_.front().get();
    queue_.pop_front();
    return batch;
  }

 private:
  const Batches& batches_;
  std::int64_t next_step_;
  std::deque<Worker> workers_;
  std::deque<std::future<Batch>> queue_;
};

/// One step for each learner that is at `step`, on a worker each.
std::vector<Progress> take_step(std::list<Learner>& learners, std::deque<Worker>& workers, std::int64_t step,
                                const Batch& batch, const Batches& batches) {
  std::vector<std::future<Progress>> running;
  for (auto [learner, worker] : std::views::zip(learners, workers)) {
    if (learner.next_step() == step)
      running.push_back(worker.run([&, own = &learner] { return own->learn(batch, batches); }));
  }
  for (const auto& result : running) result.wait();  // none may outlive the batch, even if another fails
  std::vector<Progress> reports;
  for (auto& result : running) reports.push_back(result.get());
  return reports;
}

/// Returns false if the job asked to stop.
bool train_together(const ModelFolder& folder, const Dataset& dataset,
                    const std::vector<std::size_t>& members, const TrainingJob& job) {
  std::list<Learner> learners;
  Batches::Needs needs;
  for (const std::size_t member : members) learners.emplace_back(folder, dataset, member).add_needs(needs);
  const Batches batches(folder.recipe(), dataset, needs, folder.device());
  for (Learner& learner : learners) learner.prepare(batches);

  std::int64_t step = std::ranges::min_element(learners, {}, &Learner::next_step)->next_step();
  if (step > 0) job.on_note(std::format("Resuming at step {}.", step));
  // A quarter of the cores is left for making batches. OpenMP's threads spin, and crawl when they must share
  // one.
  const int threads = folder.device().is_cpu()
                          ? std::max(1, at::get_num_threads() * 3 / 4 / static_cast<int>(learners.size()))
                          : 1;
  std::deque<Worker> workers;
  while (workers.size() < learners.size()) workers.emplace_back(folder.device(), threads);
  Prefetcher prefetcher(batches, step, folder.device());
  for (auto saved_at = Clock::now();; ++step) {
    learners.remove_if([](const Learner& learner) {
      if (learner.is_done()) learner.finish();
      return learner.is_done();
    });
    if (learners.empty()) return true;

    const auto asked_at = Clock::now();
    const Batch batch = prefetcher.next();
    const std::chrono::duration<double> waited = Clock::now() - asked_at;
    if (std::ranges::count(learners, step, &Learner::next_step) == 0) continue;
    bool going_on = true;
    for (Progress& progress : take_step(learners, workers, step, batch, batches)) {
      progress.waited_seconds = waited.count();
      going_on &= job.on_step(progress);
    }
    if (!going_on || Clock::now() - saved_at > kCheckpointInterval) {
      for (const Learner& learner : learners) learner.save_checkpoint();
      saved_at = Clock::now();
    }
    if (!going_on) return false;
  }
}

/// The members that the job is to make, without those that come from another's run.
std::vector<std::size_t> unfinished(const ModelFolder& folder, const TrainingJob& job) {
  const Recipe& recipe = folder.recipe();
  std::set<std::size_t> members;
  for (std::size_t m = 0; m < recipe.training.size(); ++m) {
    if (!job.member.empty() && m != recipe.index_of_member(job.member)) continue;
    const std::string& source = recipe.training[m].from_member;
    if (folder.is_finished(m)) {
      job.on_note(std::format("{} is finished already.", recipe.manifest.members[m].name));
    } else {
      members.insert(source.empty() ? m : recipe.index_of_member(source));
    }
  }
  return {members.begin(), members.end()};
}

Dataset open_dataset(const Recipe& recipe, const std::vector<std::size_t>& members, const TrainingJob& job) {
  if (job.data.empty()) fail("This recipe needs training data; give its folder with --data.");
  Dataset dataset = Dataset::open(job.data, recipe.manifest.classes.labels, recipe.mix);
  const bool strong = dataset.strong && recipe.batch.strong > 0;
  const bool weak = dataset.weak && recipe.batch.weak > 0;
  const bool unlabelled = dataset.unlabelled && recipe.batch.unlabelled > 0;
  if (!strong && !weak) {
    fail("\"{}\" holds no labelled clips of a kind that the recipe's batch takes.", job.data.native());
  }
  for (const std::size_t member : members) {
    const TrainingSettings& settings = recipe.training[member];
    const std::string& name = recipe.manifest.members[member].name;
    if (settings.regime != Regime::supervised && !unlabelled) {
      fail("The regime of {} needs unlabelled clips, in \"{}\" and in the batch.", name, job.data.native());
    }
    if (settings.distillation > 0 && !strong)
      fail("The distillation of {} needs clips with timed labels.", name);
  }
  return dataset;
}

}  // namespace

bool train(const Recipe& recipe, const TrainingJob& job) try {
  const Survey survey = job.data.empty() ? Survey() : Survey::of(job.data);
  const Device device = open_device(job.device);
  if (!device.warning.empty()) job.on_note(device.warning);
  const ModelFolder folder(recipe, job.output, device.placement.device, survey.fingerprint);
  std::vector<std::size_t> members = unfinished(folder, job);
  std::erase_if(members, [&](std::size_t member) {
    const TrainingSettings& settings = recipe.training[member];
    if (!settings.from_model.empty()) {
      folder.finish(member, folder.load_from_model(member, settings.from_model));
      return true;
    }
    // Built now, so that a wrong option or a missing backbone shows before hours of training.
    nets::Weights weights(folder.has_checkpoint(member) ? nets::Tensors() : folder.starting_weights(member),
                          Random(recipe.seed, recipe.manifest.members[member].name, 0).bits(), at::kCPU);
    folder.build(member, weights);
    const bool untrained = weights.trained().empty() || settings.epochs == 0;
    if (untrained) folder.finish(member, weights.trained());
    return untrained;
  });

  const Dataset dataset = members.empty() ? Dataset() : open_dataset(recipe, members, job);
  if (!members.empty()) {
    for (const std::string& line : survey.lines) job.on_note(printable(line));
  }
  while (!members.empty()) {
    std::vector<std::size_t> ready;
    for (const std::size_t member : members) {
      const std::string& teacher = recipe.training[member].teacher;
      const bool waits = !teacher.empty() && !folder.is_finished(recipe.index_of_member(teacher));
      if (!waits && ready.size() < (folder.device().is_cpu() ? kMostSideBySide : kMostSideBySideOnAGpu))
        ready.push_back(member);
    }
    if (ready.empty()) {
      fail("{} learns from {}, which must be trained first.", recipe.manifest.members[members.front()].name,
           recipe.training[members.front()].teacher);
    }
    if (!train_together(folder, dataset, ready, job)) return false;
    std::erase_if(members, [&](std::size_t member) { return std::ranges::count(ready, member) > 0; });
  }
  return folder.complete();
} catch (const c10::Error& error) {
  fail("Training failed: {}", error.what_without_backtrace());
}

}  // namespace sed::training
