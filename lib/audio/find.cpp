#include "audio/find.h"

#include <algorithm>
#include <deque>
#include <set>

#include "common/files.h"

namespace sed::audio {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kCompanions =
    ".csv .cue .db .gif .htm .html .ini .jams .jpeg .jpg .json .jsonl .log .m3u .md .nfo .pdf .png .srt .svg "
    ".toml .tsv .txt .vtt .xls .xlsx .xml .yaml .yml";

class Search {
 public:
  explicit Search(const fs::path& root) : folders_{root} {
    std::error_code reported_by_enter;
    root_ = fs::canonical(root, reported_by_enter);
  }

  Found run() && {
    for (; !folders_.empty(); folders_.pop_front()) enter(folders_.front());
    std::ranges::sort(found_.files);
    std::ranges::sort(found_.left_out, {}, &LeftOut::path);
    return std::move(found_);
  }

 private:
  void enter(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    const bool is_above = real != root_ && std::ranges::starts_with(root_, real);
    if (!error && (is_above || !entered_.insert(real).second))
      return found_.left_out.push_back({folder, "It leads to a folder that is read already."});
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      if (!entry->path().filename().native().starts_with('.')) look_at(*entry);
    }
    if (error) found_.left_out.push_back({folder, error.message() + ".", true});
  }

  void look_at(const fs::directory_entry& entry) {
    std::error_code error;
    const fs::path& path = entry.path();
    if (entry.is_directory(error)) {
      // Links come last, so that a folder with two names goes by its own.
      return entry.is_symlink() ? folders_.push_back(path) : enter(path);
    }
    if (has_extension(path, kCompanions)) return;
    if (error) return found_.left_out.push_back({path, error.message() + ".", true});
    if (has_media_extension(path) && entry.is_regular_file()) return found_.files.push_back(path);
    found_.left_out.push_back({path, "It is not known as a recording."});
  }

  fs::path root_;
  std::deque<fs::path> folders_;
  std::set<fs::path> entered_;
  Found found_;
};

}  // namespace

Found find_recordings(const fs::path& folder) { return Search(folder).run(); }

}  // namespace sed::audio
