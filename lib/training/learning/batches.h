#pragma once

#include <map>
#include <set>

#include "nets/network.h"
#include "training/data/dataset.h"
#include "training/learning/distillation.h"

namespace sed::training {

/// Labels are drawn on a grid this fine, and averaged to each member's frames.
inline constexpr Samples kLabelFrame = 128;

/// For each front end, [clip][frame][band].
using Spectrograms = std::map<const FrontEnd*, at::Tensor>;

struct Clips {
  std::int64_t count = 0;
  Spectrograms spectrograms;
  at::Tensor labels;   // [clip][class][label frame]
  at::Tensor known;    // likewise: 0 where the label is unsure
  at::Tensor guesses;  // likewise: the distillation teacher's scores, if it has any for these classes
  std::vector<metrics::ClipEvents> events;
};

struct Batch {
  Clips strong, weak, unlabelled;
  /// The unlabelled clips at another gain and with a stretch silenced, for UDA.
  Spectrograms perturbed;
  /// The distillation teacher's view of the strong clips.
  TeacherView teacher;
};

/// Makes the batch of any step, on any thread.
class Batches {
 public:
  struct Needs {
    std::set<const FrontEnd*> front_ends;
    bool unlabelled = false;
    bool perturbed = false;
    bool distillation = false;
  };

  Batches(const Recipe& recipe, const Dataset& dataset, Needs needs, at::Device device);

  const DistillationTeacher& teacher() const { return *teacher_; }
  Batch at_step(std::int64_t step) const;
  /// The examples [first, first + count) of a source, the same in every run.
  Clips held_out(const Source& source, std::int64_t first, std::int64_t count) const;

 private:
  std::vector<Example> draw(const Source* source, std::uint64_t seed, std::int64_t first,
                            std::int64_t count) const;
  Clips to_clips(const std::vector<Example>& examples) const;
  /// The tensors that `of_example` gives, as one on the device.
  at::Tensor stacked(const std::vector<Example>& examples,
                     const std::function<at::Tensor(const Example&)>& of_example) const;
  void ask_teacher(const std::vector<Example>& examples, Batch& batch) const;

  const Recipe& recipe_;
  const Dataset& dataset_;
  Needs needs_;
  at::Device device_;
  std::unique_ptr<DistillationTeacher> teacher_;
};

/// The plain forward pass.
at::Tensor forward(const nets::Network& network, const Spectrograms& spectrograms, nets::Pass& pass);

}  // namespace sed::training
