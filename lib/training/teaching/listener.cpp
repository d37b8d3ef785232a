#include "training/teaching/listener.h"

#include <algorithm>
#include <ranges>

#include "common/fail.h"

namespace sed::training {
namespace {

/// Of the most of the sound that any window holds.
constexpr double kTellingShare = 0.4;

[[noreturn]] void refuse(const std::string& name, const char* lack) {
  fail(
      "The model \"{0}\" {1}. Make them from clips of everyday sounds with: sedlab negatives --model \"{0}\" "
      "--data CLIPS",
      name, lack);
}

Negatives read_negatives(const std::filesystem::path& file, const std::string& name) {
  if (!std::filesystem::exists(file)) refuse(name, "has no negatives to teach against");
  return Negatives::read(file);
}

}  // namespace

std::vector<std::int64_t> telling_frames(const metrics::Spans& spans, std::int64_t frames, double frame,
                                         double span) {
  std::vector<double> held;
  for (std::int64_t i = 1; i <= frames; ++i) {
    const double end = static_cast<double>(i) * frame;
    const bool in_time = metrics::overlap({end - kReachSeconds, end}, spans) > 0;
    held.push_back(in_time ? metrics::overlap({end - span, end}, spans) : 0);
  }
  const double least = kTellingShare * std::ranges::max(held);
  return {std::from_range, std::views::iota(std::int64_t{0}, frames) |
                               std::views::filter([&](std::int64_t i) { return held[i] >= least; })};
}

Matrix Heard::telling() const {
  Matrix rows;
  for (const std::int64_t i : telling_frames(spans, summaries.rows(), frame, span)) rows.add(summaries[i]);
  return rows;
}

void add_to_head(MemberSpec& head, Matrices& weights, const std::string& label, Matrix rows,
                 const Negatives& negatives) {
  weights[name_for("weight", label)] = std::move(rows);
  weights["whitening"] = negatives.whitening;
  head.labels.push_back(label);
  head.trunks = negatives.trunks;
  head.options.set_number("span", to_seconds(negatives.span));
  head.options.set_number("reach", kReachSeconds);
}

Listener::Listener(const std::filesystem::path& model, const std::filesystem::path& negatives,
                   const std::string& name)
    : negatives_(read_negatives(negatives, name)),
      trunks_(model, negatives_.trunks),
      summarise_(negatives_.whitening) {
  const std::int64_t width = std::ranges::fold_left(trunks_.widths(), 0, std::plus());
  if (trunks_.digest() != negatives_.digest || negatives_.whitening.width != width + 1)
    refuse(name, "has negatives that were made for other weights");
}

Heard Listener::hear(const Excerpt& excerpt) const {
  const Embeddings embeddings = trunks_.embed(excerpt.audio);
  return {
      .summaries = summarise_(embeddings.windows(0, std::max<Samples>(1, negatives_.span / trunks_.frame()))),
      .instants = embeddings.instants(0),
      .spans = excerpt.spans,
      .frame = to_seconds(trunks_.frame()),
      .span = to_seconds(negatives_.span)};
}

}  // namespace sed::training
