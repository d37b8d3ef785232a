#include "sed/names.h"

#include <algorithm>
#include <cctype>
#include <charconv>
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

std::vector<std::optional<double>> per_class(std::span<const std::string> items,
                                             std::span<const std::string> labels, double most) {
  std::vector<std::optional<double>> values(labels.size());
  std::optional<double> general;
  for (const std::string_view item : items) {
    const std::size_t equals = item.rfind('=');
    const std::string_view number = item.substr(equals + 1);
    double value = -1;
    const bool valid = std::from_chars(number.begin(), number.end(), value).ptr == number.end() &&
                       value >= 0 && value <= most;
    if (!valid) fail("\"{}\" does not end in a number from 0 to {}.", item, most);
    (equals == std::string_view::npos ? general : values[index_of("label", item.substr(0, equals), labels)]) =
        value;
  }
  for (std::optional<double>& value : values) {
    if (!value) value = general;
  }
  return values;
}

}  // namespace sed
