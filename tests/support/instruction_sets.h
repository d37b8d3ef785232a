#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <functional>

namespace sed::test {

inline void on_every_instruction_set(const std::function<void()>& check) {
  for (std::int64_t targets = hwy::SupportedTargets(); targets != 0; targets &= targets - 1) {
    hwy::SetSupportedTargetsForTest(targets);  // the best of them is used
    SCOPED_TRACE(hwy::TargetName(targets & -targets));
    check();
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace sed::test
