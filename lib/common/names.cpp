#include "sed/names.h"

#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <memory>
#include <numeric>
#include <tuple>
#include <vector>

#include "common/fail.h"
#include "common/text.h"

namespace sed {
namespace {

constexpr std::size_t kMostListed = 12;
constexpr std::size_t kNearestListed = 5;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// The fewest edits that turn `name` into any part of `candidate`, so that "alarm" is near "Fire alarm".
std::size_t distance(std::string_view name, std::string_view candidate) {
  std::vector<std::size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::size_t best = row.back();
  for (const char letter : candidate) {
    std::size_t diagonal = 0;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (same_letter(name[i - 1], letter) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
    best = std::min(best, row.back());
  }
  return best;
}

struct Letter {
  std::size_t size;
  utf8proc_int32_t code;  // -1 for a byte that is not UTF-8
};

Letter first_letter(std::string_view text) {
  utf8proc_int32_t code = -1;
  const auto size =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &code);
  return size > 0 ? Letter{static_cast<std::size_t>(size), code} : Letter{1, -1};
}

}  // namespace

std::size_t index_of(std::string_view kind, std::string_view name, std::span<const std::string> known) {
  if (const auto found = std::ranges::find(known, name); found != known.end()) return found - known.begin();

  std::vector<std::tuple<std::size_t, std::size_t, std::string_view>> ranked;
  for (const std::string& candidate : known) {
    ranked.emplace_back(distance(name.substr(0, 100), candidate), candidate.size(), candidate);
  }
  std::ranges::sort(ranked);
  const bool all = known.size() <= kMostListed;
  std::vector<std::string_view> listed;
  for (std::size_t i = 0; i < (all ? known.size() : kNearestListed); ++i)
    listed.push_back(std::get<2>(ranked[i]));
  if (listed.empty()) fail("Unknown {} \"{}\"; there is none to choose from.", kind, name);
  fail("Unknown {} \"{}\"; {} \"{}\".", kind, name, all ? "choose from" : "the nearest are",
       joined(listed, "\", \""));
}

std::string label_key(std::string_view label) {
  const std::unique_ptr<std::uint8_t, decltype(&std::free)> folded(
      utf8proc_NFKC_Casefold(reinterpret_cast<const std::uint8_t*>(printable(label).c_str())), std::free);
  std::string key = folded ? reinterpret_cast<const char*>(folded.get()) : std::string(label);
  std::ranges::replace(key, '_', ' ');
  auto words = key | std::views::split(' ') | std::views::filter([](auto word) { return !word.empty(); });
  return words | std::views::join_with(' ') | std::ranges::to<std::string>();
}

std::optional<std::size_t> find_label(std::string_view typed, std::span<const std::string> labels) {
  if (const auto found = std::ranges::find(labels, typed); found != labels.end())
    return found - labels.begin();
  const std::string key = label_key(typed);
  if (std::ranges::count(labels, key, label_key) != 1) return std::nullopt;
  return std::ranges::find(labels, key, label_key) - labels.begin();
}

std::size_t index_of_label(std::string_view typed, std::span<const std::string> labels) {
  const std::optional<std::size_t> found = find_label(typed, labels);
  return found ? *found : index_of("label", typed, labels);
}

std::size_t valid_utf8(std::string_view text) {
  std::size_t size = 0;
  const auto is_ascii = [](char byte) { return static_cast<signed char>(byte) > 0; };
  while ((size = std::find_if_not(text.begin() + size, text.end(), is_ascii) - text.begin()) < text.size()) {
    const Letter letter = first_letter(text.substr(size));
    if (letter.code <= 0) break;
    size += letter.size;
  }
  return size;
}

std::string printable(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto [size, code] = first_letter(text);
    const bool control = code >= 0 && utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
    plain += code < 0 ? "\uFFFD" : control ? " " : text.substr(0, size);
    text.remove_prefix(size);
  }
  return plain;
}

std::vector<std::optional<double>> per_class(std::span<const std::string> items,
                                             std::span<const std::string> labels, double most, double least) {
  std::vector<std::optional<double>> values(labels.size());
  std::optional<double> general;
  for (const std::string_view item : items) {
    const std::size_t equals = item.rfind('=');
    const std::string_view number = item.substr(equals + 1);
    double value = NAN;
    const bool valid = std::from_chars(number.begin(), number.end(), value).ptr == number.end() &&
                       value >= least && value <= most;
    if (!valid) fail("\"{}\" does not end in a number from {} to {}.", item, least, most);
    (equals == std::string_view::npos ? general : values[index_of_label(item.substr(0, equals), labels)]) =
        value;
  }
  for (std::optional<double>& value : values) {
    if (!value) value = general;
  }
  return values;
}

}  // namespace sed
