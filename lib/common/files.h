#pragma once

#include <cstdio>
#include <filesystem>
#include <span>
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

/// At most `size` bytes from `offset` on. Empty unless it is a regular file that can be read.
std::string read_part(const std::filesystem::path& path, std::size_t size, std::uint64_t offset = 0);

/// `extensions` are in lower case with spaces between them, as in ".wav .flac". The file's may be in any
/// case.
bool has_extension(const std::filesystem::path& path, std::string_view extensions);
/// Whether its extension is that of audio or video.
bool has_media_extension(const std::filesystem::path& path);

/// The one rule for what may be overwritten; call it before any work is done. It throws if `output` is one of
/// `inputs`, or is or looks like a recording, a config or weights.
void check_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs = {});

/// The same for a file that the user did not name, such as one in an output folder. It also throws if there
/// is such a file, unless `is_ours` says that this run would only redo it.
void check_unnamed_output(const std::filesystem::path& output, bool is_ours);

/// Whether it holds the events of a live input, which cannot be had again. It is added to, and never emptied.
bool is_live_log(const std::filesystem::path& path);

/// A file that replaces `path` whole on commit(). Until then, and without it, `path` stays as it was.
class AtomicFile {
 public:
  /// Makes the folders above it. `mode` is cut by the umask.
  explicit AtomicFile(std::filesystem::path path, unsigned mode = 0666);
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
