#pragma once

#include <format>
#include <utility>

#include "sed/error.h"

namespace sed {

template <typename... Args>
[[noreturn]] void fail(std::format_string<Args...> sentence, Args&&... args) {
  throw Error(std::format(sentence, std::forward<Args>(args)...));
}

}  // namespace sed
