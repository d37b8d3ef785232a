#include "gst-sed/clip_keeper.h"

#include <format>

#include "common/files.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

bool is_clip(const fs::path& path) {
  // A FLAC comment stands behind its length.
  const std::string tag = "TITLE=gst-sed clip " + path.filename().native();
  const std::string length{static_cast<char>(tag.size()), static_cast<char>(tag.size() >> 8), 0, 0};
  std::error_code absent;
  return path.extension() == ".flac" && !fs::is_symlink(path, absent) &&
         read_part(path, 4096).contains(length + tag);
}

}  // namespace

struct ClipKeeper::Folder {
  fs::path path;
  std::optional<double> days, megabytes;
  std::shared_ptr<Console> console;
  /// Their sizes, oldest first.
  std::map<std::pair<fs::file_time_type, fs::path>, std::uintmax_t> clips;
  std::uintmax_t bytes = 0;
  bool has_complained = false;

  void add(const fs::path& clip) {
    std::error_code gone;
    const fs::file_time_type written = fs::last_write_time(clip, gone);
    const std::uintmax_t size = gone ? 0 : fs::file_size(clip, gone);
    if (!gone && is_clip(clip) && clips.emplace(std::pair(written, clip.filename()), size).second)
      bytes += size;
  }

  void scan() {
    clips.clear();
    bytes = 0;
    std::error_code not_made_yet;
    for (fs::directory_iterator entry(path, not_made_yet), end; entry != end; entry.increment(not_made_yet))
      add(entry->path());
  }

  bool is_due(fs::file_time_type written) const {
    const std::chrono::duration<double, std::chrono::days::period> age =
        fs::file_time_type::clock::now() - written;
    return (days && age.count() > *days) || (megabytes && static_cast<double>(bytes) > *megabytes * 1e6);
  }

  void trim() {
    for (; !clips.empty() && is_due(clips.begin()->first.first); clips.erase(clips.begin())) {
      const fs::path clip = path / clips.begin()->first.second;
      std::error_code error;
      if (is_clip(clip)) fs::remove(clip, error);
      if (error && !std::exchange(has_complained, true))
        console->note(std::format("Cannot delete \"{}\": {}.", clip.native(), error.message()));
      bytes -= clips.begin()->second;
    }
  }
};

ClipKeeper::ClipKeeper(const Input& input, std::shared_ptr<Console> console)
    : folder_(std::make_shared<Folder>(input.clips_folder, input.keep_days, input.keep_megabytes,
                                       std::move(console))) {}

bool ClipKeeper::has_the_limits_of(const Input& input) const {
  return folder_->days == input.keep_days && folder_->megabytes == input.keep_megabytes;
}

void ClipKeeper::sweep() {
  if (!folder_->days && !folder_->megabytes) return;
  worker_.add(0, [folder = folder_] {
    folder->scan();
    folder->trim();
  });
}

void ClipKeeper::add(const fs::path& clip) {
  if (!folder_->days && !folder_->megabytes) return;
  worker_.add(0, [folder = folder_, clip] {
    folder->add(clip);
    folder->trim();
  });
}

}  // namespace sed::tools
