#pragma once

namespace sed::tools {

/// While it lives, Ctrl-C, SIGTERM and SIGHUP set a flag instead of ending the process. A Ctrl-C or SIGTERM
/// that comes more than a second after the first still ends it.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  static bool arrived();
  /// Becomes readable when one arrives.
  static int descriptor();
};

}  // namespace sed::tools
