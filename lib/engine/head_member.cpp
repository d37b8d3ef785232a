#include "engine/head_member.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "common/fail.h"
#include "model/safetensors.h"

namespace sed {
namespace {

constexpr Range<double> kSpanSeconds{0, 5};

/// For each trunk, its embeddings from the first frame that a later hop may need.
using Memory = std::vector<MemberFrames>;

std::vector<float> floats(const Arrays& file, const std::string& name, const std::vector<std::int64_t>& shape,
                          const std::filesystem::path& path) {
  const auto found = file.arrays.find(name);
  if (found == file.arrays.end() || found->second.type != ElementType::f32 || found->second.shape != shape)
    fail("The weights \"{}\" do not fit the head: {} must be floats of shape {}.", path.native(), name,
         shape);
  std::vector<float> values(found->second.bytes.size() / sizeof(float));
  std::memcpy(values.data(), found->second.bytes.data(), found->second.bytes.size());
  return values;
}

/// Adds the new frames, and forgets those before the frame `keep_from`.
void update(MemberFrames& kept, const MemberFrames& fresh, Member::Grid grid, std::int64_t keep_from) {
  if (!fresh.values.empty()) {
    kept.values.resize((fresh.begin - kept.begin) / grid.frame * grid.width);
    kept.values.append_range(fresh.values);
  }
  const std::int64_t old =
      std::min(keep_from - kept.begin / grid.frame, std::ssize(kept.values) / grid.width - 1);
  if (old <= 0) return;
  kept.values.erase(kept.values.begin(), kept.values.begin() + old * grid.width);
  kept.begin += old * grid.frame;
}

}  // namespace

HeadMember::HeadMember(const MemberSpec& spec, int labels, std::vector<Trunk> trunks,
                       const std::filesystem::path& weights)
    : trunks_(std::move(trunks)), frame_(trunks_.front().embedding.frame) {
  std::int64_t width = 0;
  for (const Trunk& trunk : trunks_) {
    if (trunk.embedding.width == 0 || trunk.embedding.frame != frame_)
      fail("The trunks of the head {} must all have embeddings, and at one frame rate.", spec.name);
    width += trunk.embedding.width;
  }
  before_ = to_samples(spec.options.number("before", kSpanSeconds, 0.48)) / frame_;
  after_ = to_samples(spec.options.number("after", kSpanSeconds, 0.48)) / frame_;
  spec.options.reject_unread();
  const Arrays file = read_safetensors(weights);
  weight_ = floats(file, "weight", {labels, width}, weights);
  bias_ = floats(file, "bias", {labels}, weights);
}

Member::Work HeadMember::start(Hops hops, std::size_t index) const {
  std::int64_t frames = 0;
  for (const Hop* hop : hops) frames += (hop->features.end - hop->wanted_from) / frame_ + 1;
  const auto finish = [=, this] {
    for (Hop* hop : hops) score(*hop, index);
  };
  return {frames * std::ssize(weight_), finish};
}

void HeadMember::score(Hop& hop, std::size_t index) const {
  if (!hop.memories[index]) hop.memories[index] = std::make_shared<Memory>(trunks_.size());
  Memory& memory = *static_cast<Memory*>(hop.memories[index].get());
  // One frame earlier than the hop asks, for interpolation.
  std::int64_t first = std::max<std::int64_t>(0, hop.wanted_from / frame_ - 1);
  std::int64_t end = INT64_MAX;
  for (std::size_t t = 0; t < trunks_.size(); ++t) {
    update(memory[t], hop.embeddings[trunks_[t].index], trunks_[t].embedding, first - before_);
    end = std::min(end, memory[t].begin / frame_ + std::ssize(memory[t].values) / trunks_[t].embedding.width);
  }
  first = std::max<std::int64_t>(0, std::min(first, end - 1));

  MemberFrames& scores = hop.scores[index] = {.begin = first * frame_};
  std::vector<float> input(weight_.size() / bias_.size());
  for (std::int64_t frame = first; frame < end; ++frame) {
    std::ranges::fill(input, 0);
    for (std::size_t t = 0, column = 0; t < trunks_.size(); column += trunks_[t++].embedding.width) {
      const int width = trunks_[t].embedding.width;
      const std::int64_t origin = memory[t].begin / frame_;
      const std::int64_t from = std::max(origin, frame - before_);
      const std::int64_t to = std::min(end, frame + after_ + 1);
      const std::span sum = std::span(input).subspan(column, width);
      for (std::int64_t i = from; i < to; ++i)
        std::transform(sum.begin(), sum.end(), &memory[t].values[(i - origin) * width], sum.begin(),
                       std::plus());
      for (float& value : sum) value = std::sqrt(std::max(0.0F, value / static_cast<float>(to - from)));
    }
    for (std::size_t c = 0; c < bias_.size(); ++c) {
      const float logit =
          std::transform_reduce(input.begin(), input.end(), &weight_[c * input.size()], bias_[c]);
      scores.values.push_back(1 / (1 + std::exp(-logit)));
    }
  }
}

}  // namespace sed
