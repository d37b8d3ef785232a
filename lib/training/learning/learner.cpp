#include "training/learning/learner.h"

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>

#include "common/fail.h"
#include "training/learning/validation.h"

namespace sed::training {
namespace {

constexpr int kMixedEpochSteps = 500;
constexpr double kMeanTeacherMemory = 0.999;

nets::Tensors section(const nets::Tensors& tensors, const std::string& prefix) {
  nets::Tensors part;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) part[name.substr(prefix.size())] = tensor;
  }
  return part;
}

void add_section(nets::Tensors& tensors, const std::string& prefix, const nets::Tensors& part) {
  for (const auto& [name, tensor] : part) tensors[prefix + name] = tensor;
}

std::string kept_prefix(const Recipe& recipe, std::size_t member) {
  return "kept/" + recipe.manifest.members[member].name + "/";
}

std::int64_t steps_of_a_pass(const Dataset& dataset, const BatchShape& shape) {
  const bool by_weak = dataset.weak && shape.weak > 0;
  const std::int64_t clips = (by_weak ? dataset.weak : dataset.strong)->size(shape.length);
  return clips > 0 ? units_covering(clips, by_weak ? shape.weak : shape.strong) : kMixedEpochSteps;
}

double value_of(const at::Tensor& loss) { return loss.defined() ? loss.item<double>() : 0; }

}  // namespace

Learner::Learner(const ModelFolder& folder, const Dataset& dataset, std::size_t member)
    : folder_(folder),
      dataset_(dataset),
      member_(member),
      settings_(folder.recipe().training[member]),
      name_(folder.recipe().manifest.members[member].name),
      saved_(folder.load_checkpoint(member, saved_metadata_)) {
  const Recipe& recipe = folder.recipe();
  epoch_steps_ = settings_.epoch_steps > 0 ? settings_.epoch_steps : steps_of_a_pass(dataset, recipe.batch);
  steps_ = epoch_steps_ * settings_.epochs;

  const std::uint64_t seed = Random(recipe.seed, name_, 0).bits();
  weights_.emplace(saved_.empty() ? folder.starting_weights(member) : section(saved_, "student/"), seed,
                   folder.device());
  student_ = folder.build(member, *weights_);
  head_weights_.emplace(section(saved_, "distillation/"), seed + 1, folder.device());
  if (settings_.regime == Regime::mean_teacher) {
    const nets::Tensors start = saved_.empty() ? weights_->trained() : section(saved_, "teacher/");
    teacher_ = folder.build(member, teacher_weights_.emplace(start, seed, folder.device()));
  } else if (!settings_.teacher.empty()) {
    const std::size_t teacher = recipe.index_of_member(settings_.teacher);
    teacher_ = folder.build_frozen(teacher, folder.load_finished(teacher));
  }

  if (saved_.empty()) return;
  const Table progress = Table::parse(saved_metadata_["progress"], "The checkpoint of " + name_);
  step_ = progress.integer("step", {0, INT_MAX});
  stale_epochs_ = progress.integer("stale_epochs", {0, INT_MAX});
  best_objective_ = progress.number("best_objective", {-1, 2});
  for (std::size_t m = 0; m < recipe.training.size(); ++m) {
    if (nets::Tensors kept = section(saved_, kept_prefix(recipe, m)); !kept.empty())
      kept_[m] = std::move(kept);
  }
}

void Learner::add_needs(Batches::Needs& needs) const {
  for (const nets::Network* network : {student_.get(), teacher_.get()}) {
    if (network == nullptr) continue;
    for (const nets::Network::Path& path : network->paths()) needs.front_ends.insert(path.front_end);
  }
  needs.unlabelled |= settings_.regime != Regime::supervised;
  needs.perturbed |= settings_.regime == Regime::uda;
  needs.distillation |= settings_.distillation > 0;
}

void Learner::prepare(const Batches& batches) {
  if (settings_.distillation > 0) {
    distillation_head_.emplace(*head_weights_, *student_, batches.teacher().embedding_channels(),
                               *folder_.recipe().distillation);
  }
  nets::Tensors all = weights_->trained();
  add_section(all, "", head_weights_->trained());
  optimiser_.emplace(all, settings_, section(saved_, "optimiser/"));
  saved_.clear();
}

double Learner::rate() const {
  const auto step = static_cast<double>(step_);
  const auto steps = static_cast<double>(steps_);
  const double cooling = settings_.cool_down > 0 ? (steps - step) / (settings_.cool_down * steps) : 1;
  return settings_.rate * std::min({1.0, (step + 1) / std::max(1, settings_.warm_up), cooling});
}

Progress Learner::learn(const Batch& batch, const Batches& batches) {
  Random random(folder_.recipe().seed, name_, step_ + 1);
  nets::TrainingMode mode{at::globalContext().defaultGenerator(folder_.device()).clone(),
                          settings_.bfloat16 ? at::kBFloat16 : at::kFloat};
  mode.generator.set_current_seed(random.bits());
  if (random.chance(settings_.live)) mode.horizon = to_samples(random.log_uniform(0.1, 1.6));

  const Objective objective{
      settings_, *student_, teacher_.get(), distillation_head_ ? &*distillation_head_ : nullptr, mode, step_};
  const Losses losses = objective.losses(batch, random);
  losses.total().backward();
  optimiser_->apply(step_, rate());
  ++step_;
  if (teacher_weights_) update_mean_teacher();

  Progress progress{.member = name_,
                    .step = step_,
                    .steps = steps_,
                    .epoch = units_covering(step_, epoch_steps_),
                    .labelled_loss = value_of(losses.strong) + value_of(losses.weak),
                    .unlabelled_loss = value_of(losses.unlabelled),
                    .distillation_loss = value_of(losses.distillation)};
  if (!std::isfinite(progress.labelled_loss + progress.unlabelled_loss + progress.distillation_loss))
    fail("Training has diverged; lower the rate.");
  if (step_ % epoch_steps_ == 0) progress.validation = end_epoch(batches);
  return progress;
}

/// The teacher keeps its own batch statistics, as in the DCASE baseline.
void Learner::update_mean_teacher() const {
  const at::NoGradGuard no_gradients;
  const double memory = std::min(kMeanTeacherMemory, 1 - 1 / static_cast<double>(step_ + 1));
  for (const auto& [name, tensor] : teacher_weights_->trained()) {
    if (tensor.requires_grad()) tensor.lerp_(weights_->trained().at(name), 1 - memory);
  }
}

std::vector<std::size_t> Learner::products() const {
  std::vector<std::size_t> members;
  for (std::size_t m = 0; m < folder_.recipe().training.size(); ++m) {
    if (folder_.recipe().training[m].from_member == name_) members.push_back(m);
  }
  members.push_back(member_);
  return members;
}

const nets::Tensors& Learner::weights_for(std::size_t member) const {
  return (folder_.recipe().training[member].from_mean_teacher ? teacher_weights_ : weights_)->trained();
}

Validation Learner::end_epoch(const Batches& batches) {
  const Recipe& recipe = folder_.recipe();
  const Validation validation =
      validate(*folder_.build_frozen(member_, weights_->trained()), recipe, dataset_, batches);
  // A tie counts as progress while nothing has been learnt, or where nothing is held out.
  const bool improved = validation.objective() > best_objective_ || best_objective_ == 0;
  best_objective_ = std::max(best_objective_, validation.objective());
  stale_epochs_ = improved ? 0 : stale_epochs_ + 1;

  for (const std::size_t member : products()) {
    const int epoch = recipe.training[member].from_epoch;
    if (epoch > 0 ? epoch != step_ / epoch_steps_ : !improved || settings_.patience == 0) continue;
    for (const auto& [name, tensor] : weights_for(member)) kept_[member][name] = tensor.detach().clone();
  }
  return validation;
}

void Learner::save_checkpoint() const {
  nets::Tensors tensors;
  add_section(tensors, "student/", weights_->trained());
  add_section(tensors, "distillation/", head_weights_->trained());
  add_section(tensors, "optimiser/", optimiser_->moments());
  if (teacher_weights_) add_section(tensors, "teacher/", teacher_weights_->trained());
  for (const auto& [member, kept] : kept_) add_section(tensors, kept_prefix(folder_.recipe(), member), kept);
  const auto progress =
      std::format("step = {}\nstale_epochs = {}\nbest_objective = {}", step_, stale_epochs_, best_objective_);
  folder_.save_checkpoint(member_, tensors, {{"progress", progress}});
}

void Learner::finish() const {
  for (const std::size_t member : products()) {
    folder_.finish(member, kept_.contains(member) ? kept_.at(member) : weights_for(member));
  }
}

}  // namespace sed::training
