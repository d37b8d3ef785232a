#pragma once

#include <glib.h>

#include <memory>
#include <string>
#include <vector>

namespace sed::tools {

/// A regular expression over bytes that ignores case.
class Pattern {
 public:
  explicit Pattern(const std::string& expression)
      : regex_(
            g_regex_new(expression.c_str(), static_cast<GRegexCompileFlags>(G_REGEX_RAW | G_REGEX_CASELESS),
                        G_REGEX_MATCH_DEFAULT, nullptr),
            g_regex_unref) {}

  /// The first match and each of its groups, or nothing.
  std::vector<std::string> find(const std::string& text) const {
    g_autoptr(GMatchInfo) match = nullptr;
    if (g_regex_match_full(regex_.get(), text.data(), std::ssize(text), 0, G_REGEX_MATCH_DEFAULT, &match,
                           nullptr) == 0)
      return {};
    std::vector<std::string> groups(g_regex_get_capture_count(regex_.get()) + 1);
    for (int i = 0, begin = 0, end = 0; i < g_match_info_get_match_count(match); ++i) {
      if (g_match_info_fetch_pos(match, i, &begin, &end) != 0 && begin >= 0)
        groups[i] = text.substr(begin, end - begin);
    }
    return groups;
  }
  bool is_in(const std::string& text) const { return !find(text).empty(); }

  std::string replace(const std::string& text, const char* with) const {
    g_autofree gchar* result =
        g_regex_replace_literal(regex_.get(), text.c_str(), -1, 0, with, G_REGEX_MATCH_DEFAULT, nullptr);
    return result != nullptr ? result : "";
  }

 private:
  std::unique_ptr<GRegex, decltype(&g_regex_unref)> regex_;
};

}  // namespace sed::tools
