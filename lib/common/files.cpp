#include "common/files.h"

#include <fcntl.h>
#include <nettle/sha2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <format>
#include <random>
#include <system_error>

#include "common/fail.h"

namespace sed {
namespace fs = std::filesystem;

void fail_with_errno(std::string_view action, std::string_view name) {
  fail("Cannot {} \"{}\": {}.", action, name, std::generic_category().message(errno));
}

MappedFile::MappedFile(const std::filesystem::path& path) {
  // O_NONBLOCK: a named pipe in a stranger's folder must not hang us.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_with_errno("read", path.native());
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  size_ = status.st_size;
  if (regular && size_ > 0) address_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (!regular) fail("Cannot read \"{}\": it is not a regular file.", path.native());
  if (address_ == MAP_FAILED) fail_with_errno("read", path.native());
}

MappedFile::~MappedFile() {
  if (address_ != nullptr) munmap(address_, size_);
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_with_errno("write to", name);
    if (written > 0) bytes.remove_prefix(written);
  }
}

std::string read_part(const fs::path& path, std::size_t size, std::uint64_t offset) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return "";
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(descriptor, bytes.data(), size, static_cast<off_t>(offset))));
  close(descriptor);
  return bytes;
}

bool has_extension(const fs::path& path, std::string_view extensions) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  return !extension.contains(' ') && std::format(" {} ", extensions).contains(" " + extension + " ");
}

bool has_media_extension(const fs::path& path) {
  return has_extension(
      path,
      ".3g2 .3ga .3gp .3gpp .aac .ac3 .adts .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf "
      ".dts .eac3 .flac .flv .m2t .m2ts .m4a .m4b .m4r .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg "
      ".mpga .mts .mxf .oga .ogg .ogv .opus .qta .rf64 .snd .sph .spx .ts .tta .vob .voc .w64 .wav "
      ".wave .weba .webm .wma .wmv .wv");
}

void check_output(const fs::path& output, std::span<const fs::path> inputs) {
  std::error_code absent;
  if (fs::is_regular_file(output, absent) && std::ranges::any_of(inputs, [&](const fs::path& input) {
        return fs::equivalent(output, input, absent);
      })) {
    fail("The output \"{}\" would overwrite an input.", output.native());
  }
  // All that is written under this rule is text, which a recording under any name is not.
  for (const fs::path& path : {output, fs::weakly_canonical(output, absent)}) {
    if (has_media_extension(path) ||
        read_part(path, 512).find_first_of(std::string_view("\0\xFF", 2)) != std::string::npos)
      fail("The output \"{}\" would overwrite a recording, or look like one.", output.native());
    if (has_extension(path, ".toml .safetensors"))
      fail("The output \"{}\" would overwrite a config or a model, or look like one.", output.native());
  }
}

void check_unnamed_output(const fs::path& output, bool is_ours) {
  std::error_code absent;
  if (!is_ours && fs::exists(fs::symlink_status(output, absent))) {
    fail("\"{}\" is in the way, and was not made from this input. Move it, or choose another folder.",
         output.native());
  }
}

bool is_live_log(const fs::path& path) {
  // Only live inputs report their status, and they do so before their first event.
  const std::string start = read_part(path, 1 << 16);
  return start.contains(R"({"type":"status",)") || start.contains("Z  status  ");
}

AtomicFile::AtomicFile(fs::path path, unsigned mode) : path_(std::move(path)) {
  std::error_code reported_by_open;
  const fs::file_status status = fs::status(path_, reported_by_open);
  if (reported_by_open == std::errc::filename_too_long) fail_with_errno("write to", path_.native());
  if (fs::exists(status) && !fs::is_regular_file(status))
    fail("Cannot write to \"{}\": it is not a regular file.", path_.native());
  fs::create_directories(path_.parent_path(), reported_by_open);
  // Its own name may leave no room for a suffix.
  draft_ = path_.parent_path() / std::format(".{:08x}.part", std::random_device()());
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail_with_errno("write to", path_.native());
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) { write_all(descriptor_, bytes, path_.native()); }

void AtomicFile::commit() {
  if (fsync(descriptor_) != 0 || rename(draft_.c_str(), path_.c_str()) != 0) {
    fail_with_errno("write to", path_.native());
  }
}

void replace_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

std::string sha256(std::string_view bytes) {
  sha256_ctx context{};
  sha256_init(&context);
  sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&context, digest.size(), digest.data());
  std::string text;
  for (const std::uint8_t byte : digest) text += std::format("{:02x}", byte);
  return text;
}

}  // namespace sed
