#include "common/table.h"

// toml++ asserts on some bad keys, just before it would report them.
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "common/fail.h"
#include "common/files.h"
#include "sed/names.h"

namespace sed {
namespace {

constexpr std::size_t kLargestFile = 1 << 20;
constexpr std::ptrdiff_t kMostDotsInALine = 2000;
constexpr std::size_t kLongestList = 4096;
constexpr std::size_t kMostNumbers = 256;

struct Document {
  toml::table root;
  std::string origin;
  std::mutex mutex;  // guards `asked`
  std::map<const toml::table*, std::set<std::string, std::less<>>> asked;
};

/// toml++ recurses once for each step of a dotted key, so a key of absurd depth would overflow the stack.
void reject_deep_keys(std::string_view toml, const std::string& origin) {
  std::ptrdiff_t dots = 0;
  for (const char letter : toml) {
    dots = letter == '\n' ? 0 : dots + static_cast<int>(letter == '.');
    if (dots > kMostDotsInALine) fail("{}: a line holds more than {} dots.", origin, kMostDotsInALine);
  }
}

std::string format_node(const toml::node& node, toml::format_flags flags = {}) {
  std::ostringstream out;
  out << toml::toml_formatter(node, flags | toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace

struct Table::View {
  std::shared_ptr<Document> document;
  toml::table* table = nullptr;  // null: the table is absent
  std::shared_ptr<View> under;

  toml::node* find(std::string_view key) const {
    toml::node* inherited = under ? under->find(key) : nullptr;
    if (table == nullptr) return inherited;
    const std::scoped_lock lock(document->mutex);
    document->asked[table].emplace(key);
    return table->contains(key) ? table->get(key) : inherited;
  }

  /// Where a key stands, or else where it is missing.
  std::string place(std::string_view key) const {
    if (table != nullptr && table->contains(key)) return place(table->get(key));
    return under && under->find(key) != nullptr ? under->place(key) : place(table);
  }

  std::string place(const toml::node* node) const {
    const auto line = node != nullptr && node->source().path ? node->source().begin.line : 0;
    return line > 0 ? std::format("{}:{}", *node->source().path, line) : document->origin;
  }

  toml::table copy(bool one_line) const {
    toml::table result = table != nullptr ? *table : toml::table();
    result.is_inline(one_line);
    return result;
  }

  Table child(toml::table* inner) const {
    return Table(std::make_shared<View>(View{document, inner, nullptr}));
  }

  /// The tables directly below `node`.
  std::vector<Table> children(toml::node& node) const {
    std::vector<Table> found;
    if (node.is_table()) found.push_back(child(node.as_table()));
    if (node.is_array_of_tables()) {
      for (toml::node& item : *node.as_array()) found.push_back(child(item.as_table()));
    }
    return found;
  }
};

Table::Table() : view_(std::make_shared<View>(View{std::make_shared<Document>(), nullptr, nullptr})) {
  view_->table = &view_->document->root;
}

Table Table::load(const std::filesystem::path& path) { return parse(MappedFile(path).bytes(), path); }

Table Table::parse(std::string_view toml, const std::string& origin) {
  if (toml.size() > kLargestFile) fail("{}: the file is larger than {} bytes.", origin, kLargestFile);
  reject_deep_keys(toml, origin);
  Table table;
  Document& document = *table.view_->document;
  document.origin = origin;
  try {
    document.root = toml::parse(toml, std::string_view(origin));
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}.", origin, error.source().begin.line, error.description());
  }
  return table;
}

void Table::reject(std::string_view key, std::string_view complaint) const {
  fail("{}: \"{}\" {}.", view_->place(key), key, complaint);
}

bool Table::has(std::string_view key) const { return view_->find(key) != nullptr; }

std::vector<std::string> Table::keys() const {
  std::vector<std::string> names;
  if (view_->table == nullptr) return names;
  for (const auto& entry : *view_->table) names.emplace_back(entry.first.str());
  return names;
}

bool Table::flag(std::string_view key, bool fallback) const {
  const toml::node* node = view_->find(key);
  if (node != nullptr && !node->is_boolean()) reject(key, "must be true or false");
  return node != nullptr ? node->value_or(fallback) : fallback;
}

int Table::integer(std::string_view key, Range<int> range, std::optional<int> fallback) const {
  const toml::node* node = view_->find(key);
  if (node == nullptr && fallback) return *fallback;
  const auto value = node != nullptr ? node->value_exact<std::int64_t>() : std::nullopt;
  if (!value || *value < range.least || *value > range.most) {
    reject(key, std::format("must be a whole number from {} to {}", range.least, range.most));
  }
  return static_cast<int>(*value);
}

double Table::number(std::string_view key, Range<double> range, std::optional<double> fallback) const {
  const toml::node* node = view_->find(key);
  if (node == nullptr && fallback) return *fallback;
  const auto value = node != nullptr ? node->value<double>() : std::nullopt;
  if (value && *value >= range.least && *value <= range.most) return *value;
  reject(key, std::format("must be a number from {} to {}", range.least, range.most));
}

std::string Table::text(std::string_view key, const std::optional<std::string>& fallback) const {
  const toml::node* node = view_->find(key);
  if (node == nullptr && fallback) return *fallback;
  if (node == nullptr || !node->is_string()) reject(key, node == nullptr ? "is missing" : "must be a string");
  return node->as_string()->get();
}

std::size_t Table::choice(std::string_view key, const std::vector<std::string>& choices) const {
  const std::string value = text(key, choices.front());
  try {
    return index_of(key, value, choices);
  } catch (const Error& error) {
    fail("{}: {}", view_->place(key), error.what());
  }
}

std::vector<int> Table::integers(std::string_view key, Range<int> range,
                                 const std::vector<int>& fallback) const {
  const toml::node* node = view_->find(key);
  if (node == nullptr) return fallback;
  const auto complaint =
      std::format("must be a list of whole numbers from {} to {}", range.least, range.most);
  if (!node->is_array()) reject(key, complaint);
  if (node->as_array()->size() > kMostNumbers)
    reject(key, std::format("may list {} numbers at most", kMostNumbers));
  std::vector<int> values;
  for (const toml::node& item : *node->as_array()) {
    const auto value = item.value_exact<std::int64_t>();
    if (!value || *value < range.least || *value > range.most) reject(key, complaint);
    values.push_back(static_cast<int>(*value));
  }
  return values;
}

std::vector<std::string> Table::texts(std::string_view key) const {
  std::vector<std::string> values;
  const auto add = [&](const toml::node& item) {
    if (!item.is_value()) reject(key, "must be a value or a list of values");
    if (values.size() == kLongestList) reject(key, std::format("may list {} values at most", kLongestList));
    values.push_back(item.is_string() ? item.as_string()->get() : format_node(item));
  };
  const toml::node* node = view_->find(key);
  if (node != nullptr && node->is_array()) {
    for (const toml::node& item : *node->as_array()) add(item);
  } else if (node != nullptr) {
    add(*node);
  }
  return values;
}

Table Table::table(std::string_view key) const {
  toml::node* node = view_->find(key);
  if (node != nullptr && !node->is_table()) reject(key, "must be a table");
  return view_->child(node != nullptr ? node->as_table() : nullptr);
}

std::vector<Table> Table::tables(std::string_view key) const {
  toml::node* node = view_->find(key);
  if (node != nullptr && !node->is_array_of_tables()) reject(key, std::format("must be written [[{}]]", key));
  return node != nullptr ? view_->children(*node) : std::vector<Table>();
}

Table Table::over(const Table& other) const {
  return Table(std::make_shared<View>(View{view_->document, view_->table, other.view_}));
}

void Table::fill_from(const Table& other) {
  for (auto&& [key, node] : *other.view_->table) {
    toml::node* own = view_->table->get(key);
    if (own == nullptr) {
      node.visit([&](auto& item) { view_->table->insert(key, std::move(item)); });
    } else if (own->is_table() && node.is_table()) {
      view_->child(own->as_table()).fill_from(other.view_->child(node.as_table()));
    }
  }
}

void Table::assign(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) fail("\"{}\" is not of the form KEY=VALUE.", assignment);
  std::string_view path = assignment.substr(0, equals);
  const std::string value(assignment.substr(equals + 1));

  toml::node* node = view_->table;
  for (std::size_t dot = 0; (dot = path.find('.')) != std::string_view::npos; path.remove_prefix(dot + 1)) {
    const std::string_view step = path.substr(0, dot);
    if (node->is_array_of_tables()) {
      std::vector<std::string> names;
      for (const Table& item : view_->children(*node)) names.push_back(item.text("name"));
      node = node->as_array()->get(index_of("name", step, names));
    } else if (node->is_table()) {
      node = &node->as_table()->emplace<toml::table>(step).first->second;
    }
  }
  if (!node->is_table()) fail("\"{}\" does not name a key of a table.", assignment);
  try {
    const toml::table parsed = toml::parse("value = " + value);
    parsed.at("value").visit([&](const auto& item) { node->as_table()->insert_or_assign(path, item); });
  } catch (const toml::parse_error&) {
    node->as_table()->insert_or_assign(path, value);  // a string needs no quotes on a command line
  }
}

void Table::set_text(std::string_view key, const std::string& text) {
  view_->table->insert_or_assign(key, text);
}

void Table::set_texts(std::string_view key, const std::vector<std::string>& texts) {
  toml::array list;
  list.insert(list.end(), texts.begin(), texts.end());
  view_->table->insert_or_assign(key, std::move(list));
}

void Table::set_flag(std::string_view key, bool flag) { view_->table->insert_or_assign(key, flag); }

void Table::set_number(std::string_view key, double number) {
  view_->table->insert_or_assign(key, number);
  if (const auto whole = static_cast<std::int64_t>(number); static_cast<double>(whole) == number)
    view_->table->insert_or_assign(key, whole);
}

void Table::set_table(std::string_view key, const Table& table, bool one_line) {
  view_->table->insert_or_assign(key, table.view_->copy(one_line));
}

void Table::add_table(std::string_view key, const Table& table) {
  view_->table->emplace<toml::array>(key).first->second.as_array()->push_back(table.view_->copy(false));
}

void Table::reject_unread() const {
  if (view_->table == nullptr) return;
  std::unique_lock lock(view_->document->mutex);
  const auto& asked = view_->document->asked[view_->table];
  const std::vector<std::string> known(asked.begin(), asked.end());
  lock.unlock();
  for (auto&& [key, node] : *view_->table) {
    try {
      index_of("key", key.str(), known);
    } catch (const Error& error) {
      fail("{}: {}", view_->place(&node), error.what());
    }
    for (const Table& child : view_->children(node)) child.reject_unread();
  }
}

void Table::mark_read() const {
  for (const std::string& key : keys()) {
    for (const Table& child : view_->children(*view_->find(key))) child.mark_read();
  }
}

std::string Table::str() const { return format_node(view_->copy(true)); }

std::string Table::document() const {
  return format_node(view_->copy(false), toml::format_flags::relaxed_float_precision) + "\n";
}

std::string Table::quote(const std::string& text) { return format_node(toml::value<std::string>(text)); }

}  // namespace sed
