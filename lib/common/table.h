#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sed {

template <typename T>
struct Range {
  T least;
  T most;
};

/// A TOML table whose readers check type and range and name the file and line in their errors.
/// A key without a fallback is required. Copies share one document.
class Table {
 public:
  /// An empty one.
  Table();
  static Table load(const std::filesystem::path& path);
  static Table parse(std::string_view toml, const std::string& origin);

  bool has(std::string_view key) const;
  std::vector<std::string> keys() const;

  bool flag(std::string_view key, bool fallback) const;
  int integer(std::string_view key, Range<int> range, std::optional<int> fallback = {}) const;
  double number(std::string_view key, Range<double> range, std::optional<double> fallback = {}) const;
  std::string text(std::string_view key, const std::optional<std::string>& fallback = {}) const;
  /// The position of the key's value among `choices`; the first is the fallback.
  std::size_t choice(std::string_view key, const std::vector<std::string>& choices) const;
  std::vector<int> integers(std::string_view key, Range<int> range,
                            const std::vector<int>& fallback = {}) const;
  /// A single value reads as a list of one, and a number as its text.
  std::vector<std::string> texts(std::string_view key) const;
  Table table(std::string_view key) const;
  std::vector<Table> tables(std::string_view key) const;

  /// This table, with `other` answering for the keys that it lacks.
  Table over(const Table& other) const;

  /// Moves in the keys of `other` that this table lacks, at any depth. Errors about them name their own file.
  void fill_from(const Table& other);
  /// Applies `path.to.key=value`. In a list of tables, a step of the path is the `name` of one.
  void assign(std::string_view assignment);
  void set_text(std::string_view key, const std::string& text);
  void set_texts(std::string_view key, const std::vector<std::string>& texts);
  void set_flag(std::string_view key, bool flag);
  /// A whole number is written as one.
  void set_number(std::string_view key, double number);
  /// A copy of `table`, which is written in one line or else under a heading.
  void set_table(std::string_view key, const Table& table, bool one_line = false);
  /// Adds a copy of `table` to the list `[[key]]`.
  void add_table(std::string_view key, const Table& table);

  /// Throws for the first key, at any depth, that nothing has read: it is misspelt.
  void reject_unread() const;
  /// Leaves the keys below this table to whoever reads them later.
  void mark_read() const;
  [[noreturn]] void reject(std::string_view key, std::string_view complaint) const;

  /// As an inline TOML table.
  std::string str() const;
  /// As a TOML file. Numbers keep six digits.
  std::string document() const;
  /// As a TOML string.
  static std::string quote(const std::string& text);

 private:
  struct View;
  explicit Table(std::shared_ptr<View> view) : view_(std::move(view)) {}

  std::shared_ptr<View> view_;
};

}  // namespace sed
