#pragma once

#include "nets/network.h"

namespace sed::test {

/// From an architecture, and after a space its options.
MemberSpec member_of(const std::string& description);

/// A member's tensors, and those of its backbone, as tests/reference/seeded.py makes them.
nets::Tensors seeded_tensors(const MemberSpec& member, int classes = 10);

/// The features that Network::forward() asks for, up to `end`.
std::function<at::Tensor(const FrontEnd&)> tensors_of(const Features& features, const FrontEnds& front_ends,
                                                      Samples end);

std::vector<float> values_of(const at::Tensor& tensor);

}  // namespace sed::test
