#pragma once

#include <format>
#include <utility>

#include "sed/error.h"
#include "sed/names.h"

namespace sed {

/// The sentence may quote any file, and ends up on a terminal.
template <typename... Args>
[[noreturn]] void fail(std::format_string<Args...> sentence, Args&&... args) {
  throw Error(printable(std::format(sentence, std::forward<Args>(args)...)));
}

}  // namespace sed
