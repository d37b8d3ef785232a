#include <malloc.h>

#include <map>

#include "common/fail.h"
#include "model/locate.h"
#include "sedlab/commands.h"
#include "shared/interrupts.h"
#include "shared/status_line.h"
#include "training/data/survey.h"
#include "training/learning/trainer.h"
#include "training/teaching/verifier.h"

namespace sed::tools {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kEnoughOthers = 200;  // recordings without a label

/// A live line on a terminal; a lasting one after each epoch, and in a log every minute.
class Display {
 public:
  void add(const training::Progress& progress) {
    const auto now = Clock::now();
    Run& run = runs_.try_emplace(progress.member, Run{now, now, progress.step}).first->second;
    const double weight =
        1.0 / static_cast<double>(std::min<std::int64_t>(50, progress.step - run.first_step + 1));
    run.labelled = std::lerp(run.labelled, progress.labelled_loss, weight);
    run.unlabelled = std::lerp(run.unlabelled, progress.unlabelled_loss, weight);
    run.distillation = std::lerp(run.distillation, progress.distillation_loss, weight);
    if (progress.step > run.first_step) run.waited += progress.waited_seconds;

    std::string line = std::format("{}: epoch {}, step {}/{}, loss {:.4f}", progress.member, progress.epoch,
                                   progress.step, progress.steps, run.labelled);
    if (run.unlabelled > 0) line += std::format(", unlabelled {:.4f}", run.unlabelled);
    if (run.distillation > 0) line += std::format(", distillation {:.3f}", run.distillation);
    if (progress.step > run.first_step) {
      const double elapsed = std::chrono::duration<double>(now - run.started).count();
      const double each = elapsed / static_cast<double>(progress.step - run.first_step);
      line += std::format(", {:.2f} s a step ({:.0f}% waiting for data), {} left", each,
                          100 * run.waited / elapsed,
                          clock_time(each * static_cast<double>(progress.steps - progress.step)));
    }
    if (const auto& v = progress.validation) {
      line += std::format("; held out: PSDS-1 {:.3f}, PSDS-2 {:.3f}, intersection F1 {:.3f}", v->psds1,
                          v->psds2, v->intersection_f1);
      if (v->tagging_f1 > 0) line += std::format(", tagging F1 {:.3f}", v->tagging_f1);
    }
    if (progress.validation || (!status.is_visible() && now - run.noted > std::chrono::minutes(1))) {
      status.note(line);
      run.noted = now;
    } else {
      status.show(progress_bar(static_cast<double>(progress.step) / static_cast<double>(progress.steps), 12) +
                  " " + line);
    }
  }

  StatusLine status;

 private:
  struct Run {
    Clock::time_point started, noted;
    std::int64_t first_step;
    double labelled = 0, unlabelled = 0, distillation = 0, waited = 0;
  };
  std::map<std::string, Run> runs_;
};

/// Every step frees and takes again the same large tensors. Handing them back to the kernel in between would
/// cost a page fault for every 4 kB.
void keep_freed_memory() {
#ifdef __GLIBC__
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

}  // namespace

void TrainCommand::run() const try {
  keep_freed_memory();
  const auto loaded = training::Recipe::load(training::find_recipe(recipe), assignments, [&] {
    if (data.empty()) fail("This recipe takes its labels from the data; give their folder with --data.");
    return training::Survey::of(data).labels;
  });
  Display display;
  const Interrupts interrupts;
  const auto on_step = [&](const training::Progress& progress) {
    display.add(progress);
    return !Interrupts::arrived();
  };
  const auto on_note = [&](const std::string& note) { display.status.note(note); };
  const bool whole = training::train(loaded, {data, output, member, device, on_step, on_note});
  if (!whole && Interrupts::arrived()) fail("Stopped at a checkpoint. The same command resumes from it.");
  const bool lacks_others = whole && !loaded.negatives.empty() && !data.empty() &&
                            training::Survey::of(data).unlabelled < kEnoughOthers;
  if (lacks_others && training::add_verifier(output, loaded, data))
    on_note(std::format(
        "The data has under {} recordings of other sounds, so shipped negatives stand in for them.",
        kEnoughOthers));
  on_note(whole ? std::format("The model is in \"{}\".", output) : "Other members are still to be trained.");
} catch (const MissingBackbone& error) {
  fail("{}; get it with: sedlab pull \"{}\"", error.what(), training::find_recipe(recipe).native());
}

}  // namespace sed::tools
