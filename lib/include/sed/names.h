#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sed {

/// The position of `name` among `known`. An unknown name is an Error that lists the near ones;
/// `kind` says what it names, such as "label".
std::size_t index_of(std::string_view kind, std::string_view name, std::span<const std::string> known);

/// A value for each label, from items such as "0.5" and "Dog=0.7". A label's own value beats the general one,
/// and the last "=" ends the label. A value outside 0 to `most` is an Error.
std::vector<std::optional<double>> per_class(std::span<const std::string> items,
                                             std::span<const std::string> labels, double most);

}  // namespace sed
