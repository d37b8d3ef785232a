#pragma once

namespace sed {

/// Marks a stretch in which this thread uses LibTorch. A host may call exit() while streams are running,
/// which destroys LibTorch's static objects. exit() first waits for all such stretches to end, and no new one
/// begins.
class ExitGate {
 public:
  ExitGate();
  ExitGate(const ExitGate&) = delete;
  ExitGate& operator=(const ExitGate&) = delete;
  ~ExitGate();
};

}  // namespace sed
