#pragma once

#include <fmt/core.h>

#include <utility>

#include "sed/error.h"

namespace sed {

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> sentence, Args&&... args) {
  throw Error(fmt::format(sentence, std::forward<Args>(args)...));
}

}  // namespace sed
