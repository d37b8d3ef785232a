#include <dlfcn.h>

#include "common/fail.h"
#include "sedlab/module.h"

namespace sed::tools {

const Module& open_module() {
  void* library = dlopen("libsedlab.so", RTLD_LAZY | RTLD_GLOBAL);
  if (library == nullptr)
    fail("The installation is incomplete: {}.", dlerror());  // NOLINT(concurrency-mt-unsafe)
  return *reinterpret_cast<decltype(&sedlab_module)>(dlsym(library, "sedlab_module"))();
}

}  // namespace sed::tools
