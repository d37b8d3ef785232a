#include "metrics/sheet.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include "common/fail.h"
#include "common/files.h"
#include "common/text.h"

namespace sed::metrics {
namespace {

constexpr std::size_t kMostColumns = 8192;
constexpr int kMostTitles = 10;

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// Undoes the apostrophe that keeps a spreadsheet from running a field as a formula.
std::string_view without_guard(std::string_view field) {
  return field.starts_with('\'') && field.find_first_of("=+-@\t\r") == 1 ? field.substr(1) : field;
}

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

/// Every kind of table has one of these columns.
bool is_header(const std::vector<std::string_view>& fields) {
  return std::ranges::any_of(fields, [](std::string_view field) {
    const std::string key = label_key(field);
    return key == "filename" || key == "onset";
  });
}

/// Splits text into rows of fields, unquoting them in place.
class Splitter {
 public:
  explicit Splitter(std::string& text) : at_(text.data()), end_(text.data() + text.size()) {
    if (text.starts_with("\xEF\xBB\xBF")) at_ += 3;
  }

  /// Takes the separator from the next line that is not blank.
  void choose_separator() {
    char* first = std::find_if(at_, end_, [](char letter) { return letter != ' ' && !is_line_end(letter); });
    const std::string_view line(first, std::find_if(first, end_, is_line_end));
    for (const char candidate : {',', ';', '\t'}) {
      if (line.contains(candidate)) separator_ = candidate;
    }
  }

  int line() const { return line_; }

  /// The next row that is not blank, without its empty last fields. False at the end.
  bool next_row(std::vector<std::string_view>& fields) {
    for (fields.clear(); fields.empty() && at_ < end_;) {
      line_ = next_line_++;
      for (bool more = true; more;) {
        fields.push_back(without_guard(next_field()));
        more = at_ < end_ && *at_ == separator_;
        at_ = std::min(at_ + 1, end_);
      }
      if (at_ < end_ && at_[-1] == '\r' && *at_ == '\n') ++at_;
      while (!fields.empty() && fields.back().empty()) fields.pop_back();
    }
    return !fields.empty();
  }

 private:
  bool ends_field(const char* position) const {
    return position == end_ || *position == separator_ || is_line_end(*position);
  }

  /// Where the quotes that open this field close. Null if they do not enclose it, and so are part of its
  /// text.
  char* closing_quote() const {
    if (at_ == end_ || *at_ != '"') return nullptr;
    for (char* quote = at_ + 1; (quote = std::find(quote, end_, '"')) != end_; quote += 2) {
      if (ends_field(quote + 1)) return quote;
      if (quote[1] != '"') break;
    }
    return nullptr;
  }

  std::string_view next_field() {
    char* begin = at_;
    if (char* close = closing_quote()) {
      char* to = begin;
      for (++at_; at_ < close; at_ += *at_ == '"' ? 2 : 1) {
        next_line_ += static_cast<int>(*at_ == '\n');
        *to++ = *at_;
      }
      at_ = close + 1;
      return {begin, to};
    }
    while (!ends_field(at_)) ++at_;
    return trimmed({begin, at_});
  }

  char* at_;
  char* end_;
  char separator_ = '\t';
  int line_ = 0;
  int next_line_ = 1;
};

}  // namespace

Sheet::Sheet(const std::filesystem::path& path, std::vector<std::string> columns)
    : path_(path), content_(MappedFile(path).bytes()), columns_(std::move(columns)) {
  if (const std::size_t valid = valid_utf8(content_); valid < content_.size()) {
    fail("{}:{}: this is not UTF-8 text; save it in that encoding.", path_,
         1 + std::count(content_.begin(), content_.begin() + valid, '\n'));
  }
  Splitter splitter(content_);
  std::vector<std::string_view> fields;
  splitter.choose_separator();
  if (columns_.empty()) {
    if (!splitter.next_row(fields)) fail("{}: the file is empty.", path_);
    header_line_ = splitter.line();
    // Without any header, the error about a missing column will show the first row.
    std::vector<std::string_view> header = fields;
    for (int titles = 0; !is_header(fields) && titles < kMostTitles; ++titles) {
      splitter.choose_separator();
      if (!splitter.next_row(fields)) break;
    }
    if (is_header(fields)) std::tie(header, header_line_) = std::pair(fields, splitter.line());
    if (header.size() > kMostColumns) fail("{}: there are more than {} columns.", path_, kMostColumns);
    columns_.assign(header.begin(), header.end());
    if (!is_header(fields)) return;
  }
  for (const std::string& column : columns_) places_.emplace(column, places_.size());
  while (splitter.next_row(fields)) {
    lines_.push_back(splitter.line());
    if (fields.size() > columns_.size()) {
      reject(rows() - 1, std::format("there are {} fields for {} columns", fields.size(), columns_.size()));
    }
    if (cells_.size() > 16 * content_.size()) reject(rows() - 1, "nearly all fields are missing");
    fields.resize(columns_.size());
    cells_.insert(cells_.end(), fields.begin(), fields.end());
  }
}

std::optional<std::size_t> Sheet::find_column(std::string_view name) const {
  const auto exact = places_.find(name);
  const std::optional<std::size_t> found =
      exact != places_.end() ? exact->second : find_label(name, columns_);
  if (found && places_.count(columns_[*found]) > 1)
    fail("{}:{}: there are two columns \"{}\".", path_, header_line_, name);
  return found;
}

std::size_t Sheet::column(std::string_view name) const {
  if (const auto found = find_column(name)) return *found;
  fail("{}:{}: there is no column \"{}\" among \"{}\".", path_, header_line_, name,
       joined(columns_, "\", \""));
}

double Sheet::number(std::size_t row, std::size_t column) const {
  const std::string_view cell = trimmed(text(row, column));
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || !std::isfinite(value)) {
    reject(row, std::format("{} is \"{}\", not a number such as 1.25", columns_[column], cell));
  }
  return value;
}

std::vector<std::string> Sheet::list(std::size_t row, std::size_t column) const {
  std::vector<std::string> items;
  for (std::string_view rest = text(row, column); !rest.empty();) {
    const std::size_t end = std::min(rest.find(','), rest.size());
    if (const auto item = trimmed(rest.substr(0, end)); !item.empty()) items.emplace_back(item);
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return items;
}

void Sheet::reject(std::size_t row, std::string_view complaint) const {
  fail("{}:{}: {}.", path_, lines_[row], complaint);
}

}  // namespace sed::metrics
