#include "engine/head_member.h"

#include <cmath>

#include "common/fail.h"

namespace sed {
namespace {

constexpr Range<double> kSeconds{0, 5};
constexpr float kOpenGate = 30;  // a logit

float sigmoid(float logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace

struct HeadMember::Memory {
  Embeddings embeddings;
  /// As [frame][label], from the frame `first` on: the scores of the window that ends there, and the gates.
  Matrix windows, gates;
  std::int64_t first = 0;
};

HeadMember::HeadMember(const MemberSpec& spec, const std::vector<std::string>& labels,
                       std::vector<std::size_t> trunks, std::vector<Grid> grids,
                       const std::filesystem::path& weights)
    : trunks_(std::move(trunks)), grids_(std::move(grids)) {
  const Grid first = grids_.front();
  std::int64_t width = 0;
  for (const Grid& grid : grids_) {
    if (grid.width == 0 || grid.frame % first.frame != 0)
      fail("The trunks of the head {} must have embeddings, on multiples of the first one's frames.",
           spec.name);
    width += grid.width;
  }
  span_ = std::max<std::int64_t>(1, to_samples(spec.options.number("span", kSeconds)) / first.frame);
  reach_ = to_samples(spec.options.number("reach", kSeconds)) / first.frame;
  spec.options.reject_unread();

  Matrices file = read_matrices(weights);
  const auto get = [&](const std::string& name, std::int64_t inputs) -> const Matrix& {
    if (file[name].width != inputs + 1)
      fail("The weights \"{}\" do not fit the head: {} must have rows of {}.", weights.native(), name,
           inputs + 1);
    return file[name];
  };
  const Matrix& whitening = get("whitening", width);
  std::vector<float> open(first.width + 1);
  open.back() = kOpenGate;
  Matrix rows;
  Matrix gates;
  for (const std::string& label : labels) {
    rows.append(get(name_for("weight", label), whitening.rows()));
    ends_.push_back(rows.rows());
    const std::string gate = name_for("gate", label);
    gates.add(file.contains(gate) ? get(gate, first.width)[0] : open);
  }
  summarise_ = Summariser(whitening);
  weights_ = Linear::with_bias(rows);
  gates_ = Linear::with_bias(gates);
  multiply_adds_ = std::ssize(whitening.values) + std::ssize(rows.values) + std::ssize(gates.values);
}

Member::Work HeadMember::start(Hops hops, std::size_t index) const {
  Samples fresh = 0;
  for (const Hop* hop : hops) fresh += hop->features.end - hop->features.begin;
  const auto finish = [=, this] {
    for (Hop* hop : hops) score(*hop, index);
  };
  return {fresh * multiply_adds_ / grids_.front().frame, finish};
}

void HeadMember::listen(const Hop& hop, Memory& memory) const {
  auto& [embeddings, windows, gates, first] = memory;
  std::int64_t changed = first + windows.rows();
  for (std::size_t t = 0; t < trunks_.size(); ++t)
    changed = std::min(changed, embeddings.update(t, hop.embeddings[trunks_[t]]));
  const std::int64_t from = std::max(changed, first);
  if (embeddings.end() <= from) return;

  windows.values.resize((from - first) * windows.width);
  gates.values.resize(windows.values.size());
  const Matrix logits = weights_(summarise_(embeddings.windows(from, span_)));
  for (std::int64_t row = 0; row < logits.rows(); ++row) {
    for (std::int64_t begin = 0; const std::int64_t end : ends_) {
      windows.values.push_back(sigmoid(std::ranges::max(logits[row].subspan(begin, end - begin))));
      begin = end;
    }
  }
  for (const float logit : gates_(embeddings.instants(from)).values) gates.values.push_back(sigmoid(logit));
  embeddings.forget_before(changed - span_);
}

void HeadMember::score(Hop& hop, std::size_t index) const {
  const Samples frame = grids_.front().frame;
  const std::int64_t labels = std::ssize(ends_);
  if (!hop.memories[index])
    hop.memories[index] = std::make_shared<Memory>(Embeddings(grids_), Matrix{labels}, Matrix{labels});
  Memory& memory = *static_cast<Memory*>(hop.memories[index].get());
  listen(hop, memory);
  // One frame earlier than the hop asks, for interpolation.
  const std::int64_t old = std::min(hop.wanted_from / frame - 1 - memory.first, memory.windows.rows() - 1);
  if (old > 0) {
    for (Matrix* kept : {&memory.windows, &memory.gates})
      kept->values.erase(kept->values.begin(), kept->values.begin() + old * labels);
    memory.first += old;
  }

  const std::vector<float>& windows = memory.windows.values;
  std::vector<float>& scores = (hop.scores[index] = {memory.first * frame, windows}).values;
  for (std::int64_t shift = labels; shift <= reach_ * labels && shift < std::ssize(windows);
       shift += labels) {
    std::transform(windows.begin() + shift, windows.end(), scores.begin(), scores.begin(),
                   [](float later, float own) { return std::max(later, own); });
  }
  std::ranges::transform(scores, memory.gates.values, scores.begin(), std::multiplies());
}

}  // namespace sed
