#pragma once

#include "sed/ensemble.h"
#include "shared/status_line.h"

namespace sed::tools {

/// Tells the user if a GPU has been passed over.
inline std::shared_ptr<Engine> with_warning(std::shared_ptr<Engine> engine) {
  if (!engine->warning().empty()) StatusLine().note(engine->warning());
  return engine;
}

}  // namespace sed::tools
