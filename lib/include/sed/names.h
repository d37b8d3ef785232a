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

/// What the spellings of one label share. Case, underscores for spaces, and how accents are composed do not
/// count.
std::string label_key(std::string_view label);
/// The position of a label as a user typed it: the one that is spelt so, or else the only one with its key.
std::optional<std::size_t> find_label(std::string_view typed, std::span<const std::string> labels);
/// Like find_label(), but an unknown label is an Error that lists the near ones.
std::size_t index_of_label(std::string_view typed, std::span<const std::string> labels);

/// A value for each label, from items such as "0.5" and "Dog=0.7". A label's own value beats the general one,
/// and the last "=" ends the label. A value outside `least` to `most` is an Error.
std::vector<std::optional<double>> per_class(std::span<const std::string> items,
                                             std::span<const std::string> labels, double most,
                                             double least = 0);

/// How many bytes at the start of `text` are UTF-8 text, which holds no null.
std::size_t valid_utf8(std::string_view text);
/// Valid UTF-8 that cannot break a line or steer a terminal.
std::string printable(std::string_view text);

}  // namespace sed
