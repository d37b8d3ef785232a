#include "training/learning/batches.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/upsample_nearest1d.h>
#include <ATen/ops/zeros.h>

#include <ranges>

#include "common/thread_limit.h"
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
  at::Tensor grid = at::zeros({std::ssize(events), frames}, at::kByte);
  for (auto* row = grid.mutable_data_ptr<std::uint8_t>(); const metrics::Spans& spans : events) {
    for (const metrics::Span& span : spans)
      std::fill(row + frame_at(span.onset), row + frame_at(span.offset), 1);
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
  if (needs_.distillation) teacher_ = std::make_unique<DistillationTeacher>(recipe, device);
}

std::vector<Example> Batches::draw(const Source* source, std::uint64_t seed, std::int64_t first,
                                   std::int64_t count) const {
  std::vector<Example> examples;
  for (std::int64_t i = 0; source != nullptr && i < count; ++i) {
    examples.push_back(source->example(seed, first + i, recipe_.batch.length));
  }
  return examples;
}

at::Tensor Batches::stacked(const std::vector<Example>& examples,
                            const std::function<at::Tensor(const Example&)>& of_example) const {
  at::Tensor all;
  for (const auto& [i, example] : std::views::enumerate(examples)) {
    const at::Tensor one = of_example(example);
    if (i == 0) {
      std::vector shape = one.sizes().vec();
      shape.insert(shape.begin(), std::ssize(examples));
      all = at::empty(shape, one.options().pinned_memory(device_.is_cuda()));
    }
    all[i].copy_(one);
  }
  return all.to(device_, all.scalar_type(), true).to(at::kFloat);
}

Clips Batches::to_clips(const std::vector<Example>& examples) const {
  Clips clips{.count = std::ssize(examples)};
  if (examples.empty()) return clips;
  for (const FrontEnd* front_end : needs_.front_ends) {
    clips.spectrograms[front_end] =
        stacked(examples, [&](const Example& e) { return spectrogram_of(e.audio, *front_end); });
  }
  const Samples length = recipe_.batch.length;
  clips.labels = stacked(examples, [&](const Example& e) { return rasterise(e.events, length); });
  const at::Tensor unsure = stacked(examples, [&](const Example& e) { return rasterise(e.unsure, length); });
  clips.known = clips.labels.maximum(1 - unsure);
  for (const Example& example : examples) clips.events.push_back(example.events);
  return clips;
}

void Batches::ask_teacher(const std::vector<Example>& examples, Batch& batch) const {
  batch.teacher = teacher_->listen(stacked(examples, [&](const Example& e) {
    return spectrogram_of(e.clean.empty() ? e.audio : e.clean, teacher_->front_end());
  }));
  if (const at::Tensor scores = teacher_->class_scores(batch.teacher); scores.defined())
    batch.strong.guesses =
        at::upsample_nearest1d(scores.contiguous(), at::IntArrayRef{batch.strong.labels.size(2)});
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
