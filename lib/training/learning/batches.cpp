#include "training/learning/batches.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include "common/thread_limit.h"
#include "engine/loaded_model.h"
#include "training/mixing/effects.h"

namespace sed::training {
namespace {

at::Tensor spectrogram_of(const Audio& audio, const FrontEnd& front_end) {
  MelSpectrogram spectrogram({.front_ends = {&front_end}});
  std::vector<float> frames = std::move(spectrogram.push(audio).frames.front());
  std::ranges::copy(spectrogram.drain().frames.front(), std::back_inserter(frames));
  return at::from_blob(frames.data(), {std::ssize(frames) / front_end.bands, front_end.bands}, at::kFloat)
      .clone();
}

/// [class][label frame]
at::Tensor rasterise(const metrics::ClipEvents& events, Samples length) {
  const std::int64_t frames = length / kLabelFrame;
  const auto frame_at = [&](double seconds) {
    return std::min(frames, (to_samples(seconds) + kLabelFrame / 2) / kLabelFrame);
  };
  at::Tensor grid = at::zeros({std::ssize(events), frames}, at::kFloat);
  for (auto* row = grid.mutable_data_ptr<float>(); const metrics::Spans& spans : events) {
    for (const metrics::Span& span : spans)
      std::fill(row + frame_at(span.onset), row + frame_at(span.offset), 1.0F);
    row += frames;
  }
  return grid;
}

/// The authors' augmentation for UDA. Their change of polarity is left out: a spectrogram does not show it.
void perturb(Audio& audio, Random& random) {
  if (random.chance(0.5)) amplify(audio, from_decibels(random.uniform(-20, 10)));
  const Samples silenced = random.below(std::min<Samples>(kSampleRate, std::ssize(audio) / 4));
  std::fill_n(audio.begin() + random.below(std::ssize(audio) - silenced), silenced, 0.0F);
}

}  // namespace

at::Tensor forward(const nets::Network& network, const Spectrograms& spectrograms, nets::Pass& pass) {
  return network.forward([&](const FrontEnd& front_end) { return spectrograms.at(&front_end); }, pass);
}

Batches::Batches(const Recipe& recipe, const Dataset& dataset, Needs needs, at::Device device)
    : recipe_(recipe), dataset_(dataset), needs_(std::move(needs)), device_(device) {
  if (!needs_.distillation) return;
  const MemberSpec& member = recipe.distillation->teacher;
  nets::Weights none({}, "of the teacher", {device});
  const auto backbone = load_backbone(recipe.manifest, member, {device});
  teacher_ = std::make_unique<nets::Network>(member, recipe.distillation->classes, none, backbone.get());
}

std::vector<Example> Batches::draw(const Source* source, std::uint64_t seed, std::int64_t first,
                                   std::int64_t count) const {
  std::vector<Example> examples;
  for (std::int64_t i = 0; source != nullptr && i < count; ++i) {
    examples.push_back(source->example(seed, first + i, recipe_.batch.length));
  }
  return examples;
}

Clips Batches::to_clips(const std::vector<Example>& examples) const {
  Clips clips{.count = std::ssize(examples)};
  if (examples.empty()) return clips;
  const auto stacked = [&](auto of_example) {
    std::vector<at::Tensor> parts;
    for (const Example& example : examples) parts.push_back(of_example(example));
    return at::stack(parts).to(device_);
  };
  for (const FrontEnd* front_end : needs_.front_ends) {
    clips.spectrograms[front_end] =
        stacked([&](const Example& e) { return spectrogram_of(e.audio, *front_end); });
  }
  clips.labels = stacked([&](const Example& e) { return rasterise(e.events, recipe_.batch.length); });
  const at::Tensor unsure =
      stacked([&](const Example& e) { return rasterise(e.unsure, recipe_.batch.length); });
  clips.known = clips.labels.maximum(unsure.neg().add(1));
  for (const Example& example : examples) clips.events.push_back(example.events);
  return clips;
}

void Batches::ask_teacher(const std::vector<Example>& examples, Batch& batch) const {
  const FrontEnd& front_end = *teacher_->paths().front().front_end;
  const std::int64_t patch = recipe_.distillation->patch / front_end.hop;
  std::vector<at::Tensor> embeddings;
  std::vector<at::Tensor> scores;
  for (const Example& example : examples) {
    const at::Tensor frames =
        spectrogram_of(example.clean.empty() ? example.audio : example.clean, front_end);
    const at::Tensor patches =
        frames.slice(0, 0, frames.size(0) / patch * patch).view({-1, patch, front_end.bands});
    nets::Pass pass;
    const at::Tensor frame_scores = forward(*teacher_, {{&front_end, patches.to(device_)}}, pass);
    scores.push_back(frame_scores.select(1, frame_scores.size(1) / 2));
    embeddings.push_back(pass.out.embedding.mean({1, 2}));
  }
  batch.teacher_embedding = at::stack(embeddings);
  batch.teacher_scores = at::stack(scores);
}

Batch Batches::at_step(std::int64_t step) const {
  const ThreadLimit one_thread(1);
  const BatchShape& shape = recipe_.batch;
  const auto draw_part = [&](const std::shared_ptr<const Source>& source, std::string_view part, int count) {
    return draw(source.get(), Random(recipe_.seed, part, 0).bits(), step * count, count);
  };
  Batch batch;
  const std::vector<Example> strong = draw_part(dataset_.strong, "strong", shape.strong);
  batch.strong = to_clips(strong);
  batch.weak = to_clips(draw_part(dataset_.weak, "weak", shape.weak));
  if (teacher_ && !strong.empty()) ask_teacher(strong, batch);

  std::vector<Example> unlabelled =
      draw_part(dataset_.unlabelled, "unlabelled", needs_.unlabelled ? shape.unlabelled : 0);
  batch.unlabelled = to_clips(unlabelled);
  if (needs_.perturbed) {
    Random random(recipe_.seed, "perturb", step);
    for (Example& example : unlabelled) perturb(example.audio, random);
    batch.perturbed = to_clips(unlabelled).spectrograms;
  }
  return batch;
}

Clips Batches::held_out(const Source& source, std::int64_t first, std::int64_t count) const {
  const ThreadLimit one_thread(1);
  return to_clips(draw(&source, 0, first, count));
}

}  // namespace sed::training
