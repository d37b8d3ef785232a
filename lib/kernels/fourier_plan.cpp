#include <numbers>

#include "kernels/log_mel.h"

namespace sed::kernels {

FourierPlan::FourierPlan(Index size) : places{0} {
  for (Index k = 0; k < size; ++k)
    roots.emplace_back(
        std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(size)));
  for (Index left = size / 2; const Index radix : {4, 2, 5}) {
    for (; left % radix == 0; left /= radix) {
      radices.push_back(radix);
      // This pass joins the transforms of every radix-th value, which lie one after another.
      std::vector<Index> joined;
      for (const Index place : places) {
        for (Index phase = 0; phase < radix; ++phase) joined.push_back(phase * std::ssize(places) + place);
      }
      places = std::move(joined);
    }
  }
}

}  // namespace sed::kernels
