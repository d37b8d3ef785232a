#include "support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace sed::test {

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "sed-test-XXXXXX";
  path_ = mkdtemp(name.data());
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const std::string& name, std::string_view content) const {
  fs::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

std::string read_file(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

fs::path source_root() { return SED_SOURCE_ROOT; }
fs::path fixture(const std::string& name) { return source_root() / "tests" / "fixtures" / name; }
fs::path shared_folder() { return source_root().parent_path() / "shared"; }

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace sed::test
