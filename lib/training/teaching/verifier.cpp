#include "training/teaching/verifier.h"

#include <algorithm>
#include <ranges>

#include "common/files.h"
#include "training/data/dataset.h"
#include "training/teaching/fitting.h"

namespace sed::training {
namespace {

constexpr const char* kName = "verifier";
constexpr std::size_t kScenesOfAClass = 30, kMostScenes = 1000;
constexpr std::size_t kFewestEvents = 3;
/// A threshold loses at most this share of the spoilt events, and need not reject more than that of the
/// negatives.
constexpr double kLost = 0.25, kRejected = 0.997;
constexpr float kSlope = 2;  // logits to a standard deviation of the negatives

/// For each class, the summaries of each event that no other class overlaps.
std::vector<std::vector<Matrix>> hear_events(const Source& source, const Recipe& recipe,
                                             const Listener& listener) {
  std::vector<std::vector<Matrix>> events(recipe.manifest.classes.labels.size());
  const std::size_t scenes = std::min(kScenesOfAClass * events.size(), kMostScenes);
  for (std::size_t i = 0; i < scenes; ++i) {
    const Example example = source.example(recipe.seed, i, recipe.batch.length);
    Heard heard = listener.hear({example.audio});
    for (auto [spans, summaries] : std::views::zip(example.events, events)) {
      for (const metrics::Span& span : spans) {
        const auto overlaps = [&](const metrics::Spans& others) {
          return metrics::overlap(span, others) > 0;
        };
        heard.spans = {span};
        if (std::ranges::count_if(example.events, overlaps) == 1) summaries.push_back(heard.telling());
      }
    }
  }
  return events;
}

Matrix fit_row(std::span<const Matrix> events, const Matrix& negatives) {
  Vector mean;
  for (const Matrix& event : events) add_scaled(mean, mean_of(event), 1 / static_cast<double>(events.size()));
  Vector row = row_towards(mean, 0, negatives);
  Vector peaks;
  for (const Matrix& event : events) peaks.push_back(std::ranges::max(products(event, row)));
  row.back() = -std::min(quantile(peaks, kLost), quantile(products(negatives, row), kRejected));
  for (float& value : row) value *= kSlope;
  return {std::ssize(row), row};
}

}  // namespace

bool add_verifier(const std::filesystem::path& model, const Recipe& recipe,
                  const std::filesystem::path& data) {
  Manifest manifest = Manifest::load(model);
  if (std::ranges::contains(manifest.members, kName, &MemberSpec::name)) return false;
  const Listener listener(model, recipe.negatives, model.native());
  const Negatives& negatives = listener.negatives();
  const Dataset dataset = Dataset::open(data, manifest.classes.labels, recipe.mix);
  const auto events = hear_events(dataset.strong ? *dataset.strong : *dataset.weak, recipe, listener);

  MemberSpec head{.name = kName, .architecture = MemberSpec::kHead, .combine = Combining::min};
  Matrices weights;
  for (const auto& [label, own] : std::views::zip(manifest.classes.labels, events)) {
    if (own.size() >= kFewestEvents)
      add_to_head(head, weights, label, fit_row(own, negatives.sounds), negatives);
  }
  replace_file(model / Negatives::kFileName, MappedFile(recipe.negatives).bytes());
  if (head.labels.empty()) return false;
  write_matrices(model / head.weights_file(), weights);
  manifest.members.push_back(head);
  manifest.save(model);
  return true;
}

}  // namespace sed::training
