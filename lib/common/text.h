#pragma once

#include <ranges>
#include <string>
#include <string_view>

namespace sed {

/// The texts, with `separator` between them.
std::string joined(const std::ranges::input_range auto& texts, std::string_view separator) {
  return texts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

}  // namespace sed
