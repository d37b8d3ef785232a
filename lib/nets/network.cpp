#include "nets/network.h"

#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/cat.h>

#include <numeric>

#include "common/fail.h"
#include "nets/architectures/architectures.h"
#include "nets/building.h"

namespace sed::nets {

Network::Network(const MemberSpec& member, int classes, Weights& weights, Weights* backbone) {
  Builder builder(*this, weights, backbone, classes,
                  !member.integers   ? Arithmetic::floats
                  : member.bits == 8 ? Arithmetic::bits8
                                     : Arithmetic::bits16);
  architecture_named(member.architecture)(builder, member.options);
  member.options.reject_unread();
  builder.start_head();
  frame_ = builder.stride_;
  if (builder.channels() != classes) {
    fail("The member {} scores {} classes, but the model has {} labels.", member.name, builder.channels(),
         classes);
  }
}

Samples Network::step() const {
  Samples step = clip_level_ ? 1 : frame_;
  for (const Path& path : paths_) step = std::lcm(step, path.trunk_stride);
  return step;
}

at::Tensor Network::head(const Windows& windows, Pass& pass) const {
  std::vector<at::Tensor> parts;
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    const at::Tensor part = paths_[i].head.forward_parts(windows[i], pass).values;
    parts.push_back(
        i == 0 ? part : channels_last(at::adaptive_avg_pool2d(channels_first(part), {parts[0].size(1), 1})));
  }
  const at::Tensor joined = parts.size() == 1 ? parts.front() : at::cat(parts, 3);
  return joined_head_.forward({joined}, pass).values.squeeze(2);
}

at::Tensor Network::forward(const std::function<at::Tensor(const FrontEnd&)>& features, Pass& pass) const {
  Windows windows;
  for (const Path& path : paths_) {
    const at::Tensor x = features(*path.front_end).unsqueeze(3);
    windows.push_back({path.trunk.forward({x, x.size(1)}, pass).values});
  }
  return head(windows, pass);
}

Builder::Builder(Network& network, Weights& weights, Weights* backbone, int classes, Arithmetic arithmetic)
    : network_(&network),
      own_(&weights),
      backbone_(backbone),
      weights_(&weights),
      classes_(classes),
      arithmetic_(arithmetic) {}

void Builder::add(std::unique_ptr<Layer> layer) { sequence_->add(std::move(layer)); }

/// A head's errors reach the scores directly, and a GRU's add up from step to step.
Arithmetic Builder::arithmetic() const {
  return in_head_ ? std::min(arithmetic_, Arithmetic::bits16) : arithmetic_;
}

void Builder::input(std::string_view front_end) {
  if (sequence_ != nullptr) end_path();
  Network::Path& path = network_->paths_.emplace_back();
  path.front_end = &FrontEnd::named(front_end);
  sequence_ = &path.trunk;
  in_head_ = false;
  bands_ = path.front_end->bands;
  channels_ = 1;
  stride_ = path.front_end->hop;
}

void Builder::start_head() {
  if (in_head_) return;
  if (in_branch_) fail("An architecture cannot start its head inside a branch.");
  Network::Path& path = network_->paths_.back();
  path.trunk_stride = stride_;
  sequence_ = &path.head;
  in_head_ = true;
}

void Builder::end_path() {
  start_head();
  network_->paths_.back().head_stride = stride_;
  network_->paths_.back().head_channels = channels_;
}

void Builder::join() {
  end_path();
  sequence_ = &network_->joined_head_;
  stride_ = network_->paths_.front().head_stride;
  channels_ = 0;
  for (const Network::Path& path : network_->paths_) channels_ += path.head_channels;
}

void Builder::use_backbone(bool use) {
  if (use && backbone_ == nullptr) fail("This architecture needs a backbone, and its member names none.");
  weights_ = use ? backbone_ : own_;
}

}  // namespace sed::nets
