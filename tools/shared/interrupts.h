#pragma once

namespace sed::tools {

/// While it lives, Ctrl-C and SIGTERM set a flag instead of ending the process. A second one still ends it.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  static bool arrived();
};

}  // namespace sed::tools
