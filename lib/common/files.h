#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace sed {

/// A regular file's bytes, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(address_), size_}; }

 private:
  void* address_ = nullptr;
  std::size_t size_ = 0;
};

/// A file that replaces `path` whole on commit(). Until then, and without it, `path` stays as it was.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Where the bytes are until commit().
  const std::filesystem::path& draft() const { return draft_; }
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
};

void replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Writes all of `bytes`; `name` is for the error.
void write_all(int descriptor, std::string_view bytes, std::string_view name);

/// Throws "Cannot `action` "`name`": <the cause in errno>."
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view name);

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace sed
