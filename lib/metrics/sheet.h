#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace sed::metrics {

/// A text table as people save them: tabs, commas or semicolons, quoted fields, a BOM, any line ends, blank
/// rows, a title above the header. Its errors name the file and the line.
class Sheet {
 public:
  /// With `columns`, the file has no header row and these are its columns.
  explicit Sheet(const std::filesystem::path& path, std::vector<std::string> columns = {});
  Sheet(const Sheet&) = delete;
  Sheet& operator=(const Sheet&) = delete;
  ~Sheet() = default;

  const std::vector<std::string>& columns() const { return columns_; }
  /// It may be spelt in any of the ways that a label may.
  std::optional<std::size_t> find_column(std::string_view name) const;
  std::size_t column(std::string_view name) const;

  std::size_t rows() const { return lines_.size(); }
  std::string_view text(std::size_t row, std::size_t column) const {
    return cells_[row * columns_.size() + column];
  }
  double number(std::size_t row, std::size_t column) const;
  /// The items of a comma-separated cell.
  std::vector<std::string> list(std::size_t row, std::size_t column) const;

  [[noreturn]] void reject(std::size_t row, std::string_view complaint) const;

 private:
  std::string path_;
  std::string content_;  // the cells point into it
  std::vector<std::string> columns_;
  std::unordered_multimap<std::string_view, std::size_t> places_;  // of the columns
  std::vector<std::string_view> cells_;
  std::vector<int> lines_;
  int header_line_ = 1;
};

}  // namespace sed::metrics
