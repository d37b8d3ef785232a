#pragma once

#include "engine/graphs.h"
#include "engine/member.h"
#include "nets/network.h"

namespace sed {

/// A network whose trunks see each frame of a stream once, and whose head sees the window.
class NetworkMember final : public Member {
 public:
  /// With `shared`, it hands its trunk's embedding on to later members.
  NetworkMember(std::unique_ptr<const nets::Network> network, int labels, bool shared, at::Device device,
                Graphs& graphs)
      : network_(std::move(network)), labels_(labels), shared_(shared), device_(device), graphs_(graphs) {}

  Shape shape() const override;
  Work start(Hops hops, std::size_t index) const override;

 private:
  class Run;

  std::unique_ptr<const nets::Network> network_;
  int labels_;
  bool shared_;
  at::Device device_;
  Graphs& graphs_;
};

/// What heads may read of its trunk; of width 0 if there is nothing.
Member::Grid embedding_of(const nets::Network& network);

}  // namespace sed
