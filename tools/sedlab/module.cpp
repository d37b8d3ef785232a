#include "sedlab/module.h"

namespace sed::tools {

extern "C" const Module* sedlab_module() {
  static const Module kModule{
      [](const Module::Command& any) { std::visit([](const auto& command) { command.run(); }, any); },
      score_model};
  return &kModule;
}

}  // namespace sed::tools
