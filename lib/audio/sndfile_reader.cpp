#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <sndfile.hh>

#include "audio/readers.h"
#include "audio/riff.h"
#include "common/fail.h"
#include "common/files.h"

namespace sed::audio {
namespace fs = std::filesystem;
namespace {

/// A file as libsndfile is shown it. A WAV file whose audio goes on past its header's count, as when the
/// recorder lost power, is shown with a header that counts nothing, which libsndfile reads to the end.
class View {
 public:
  explicit View(const fs::path& path)
      : size_(static_cast<sf_count_t>(fs::file_size(path))),
        descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    constexpr sf_count_t kSlack = 1024;
    const std::vector<Chunk> chunks = riff_chunks(path);
    is_riff_ = !chunks.empty();
    if (!is_riff_ || chunks.back().id != "data") return;
    const Chunk& data = chunks.back();
    const auto counted = static_cast<sf_count_t>(data.offset + data.size);
    if (size_ - counted < kSlack || read_part(path, 3, counted) == "ID3") return;
    size_ = end_of_content(path, counted);
    if (size_ == counted) return;
    header_ = read_part(path, data.offset);
    const bool is_long = header_.starts_with("RF64");
    const std::size_t width = is_long ? 8 : 4;
    header_.replace(is_long ? 20 : 4, width, width, '\0')[is_long ? 20 : 4] = 8;
    header_.replace(is_long ? 28 : data.offset - 4, width, width, '\0');
    if (is_long) header_.replace(data.offset - 4, 4, 4, '\0');
  }
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  ~View() { close(descriptor_); }

  bool is_riff() const { return is_riff_; }
  bool is_mended() const { return !header_.empty(); }
  sf_count_t size() const { return size_; }

  SndfileHandle handle() {
    static SF_VIRTUAL_IO calls{
        .get_filelen = [](void* self) { return static_cast<View*>(self)->size_; },
        .seek = [](sf_count_t to, int from, void* self) { return static_cast<View*>(self)->seek(to, from); },
        .read = [](void* to, sf_count_t size,
                   void* self) { return static_cast<View*>(self)->read(to, size); },
        .tell = [](void* self) { return static_cast<View*>(self)->position_; }};
    return {calls, this};
  }

 private:
  /// Recorders reserve space, which reads as zeros.
  sf_count_t end_of_content(const fs::path& path, sf_count_t counted) const {
    constexpr sf_count_t kBlock = 1 << 20;
    const std::string zeros(kBlock, '\0');
    for (sf_count_t end = size_, begin = 0; end > counted; end = begin) {
      begin = std::max(counted, end - kBlock);
      const std::string block = read_part(path, end - begin, begin);
      if (!zeros.starts_with(block)) return begin + static_cast<sf_count_t>(block.find_last_not_of('\0')) + 1;
    }
    return counted;
  }

  sf_count_t seek(sf_count_t to, int from) {
    return position_ = to + (from == SEEK_SET ? 0 : from == SEEK_CUR ? position_ : size_);
  }

  sf_count_t read(void* to, sf_count_t size) {
    size = std::max<sf_count_t>(0, std::min(size, size_ - position_));
    size = std::max<sf_count_t>(0, pread(descriptor_, to, size, position_));
    if (size > 0 && position_ < std::ssize(header_)) header_.copy(static_cast<char*>(to), size, position_);
    position_ += size;
    return size;
  }

  sf_count_t size_;
  int descriptor_;
  sf_count_t position_ = 0;
  bool is_riff_ = false;
  std::string header_;
};

class SndfileReader final : public Reader {
 public:
  explicit SndfileReader(const fs::path& path) : path_(path), view_(path), file_(view_.handle()) {
    if (!is_open()) return;
    layout = {file_.samplerate(), file_.channels()};
    frames_are_exact =
        file_.frames() != SF_COUNT_MAX && (file_.format() & SF_FORMAT_TYPEMASK) != SF_FORMAT_MPEG;
    frames = file_.frames() != SF_COUNT_MAX ? file_.frames() : 0;
    if (view_.is_mended())
      notes.emplace_back("Its header counts too little. The audio past that is read too.");
    if (!view_.is_riff() && holds_much_more()) {
      notes.push_back(std::format("Its header counts only {:.1f} s, and the rest of the file is left out.",
                                  static_cast<double>(frames) / layout.rate));
    }
  }

  bool is_open() const { return file_.error() == SF_ERR_NO_ERROR; }

  std::span<const float> read() override {
    if (rest_) return rest_->read();
    piece_.resize(kPieceFrames * layout.channels);
    const sf_count_t count = is_damaged_ ? 0 : file_.readf(piece_.data(), kPieceFrames);
    position_ += count;
    const bool is_short = count == 0 && frames_are_exact && position_ + layout.rate / 10 < frames;
    if (!is_damaged_ && (is_short || file_.error() != SF_ERR_NO_ERROR)) read_past_damage();
    return count == 0 && rest_ ? rest_->read() : std::span(piece_).first(count * layout.channels);
  }

  void seek(std::int64_t frame) override {
    position_ = frame;
    if (file_.seek(frame, SEEK_SET) != frame) read_past_damage();
  }

 private:
  /// Than its header counts, which shows only without compression.
  bool holds_much_more() const {
    constexpr sf_count_t kRoomForTags = 1 << 16;
    const int encoding = file_.format() & SF_FORMAT_SUBMASK;
    const int width = encoding == SF_FORMAT_PCM_16 ? 2 : encoding == SF_FORMAT_PCM_24 ? 3 : 4;
    return encoding <= SF_FORMAT_FLOAT && frames_are_exact &&
           static_cast<double>(view_.size() - kRoomForTags) > 1.25 * frames * layout.channels * width;
  }

  /// GStreamer's parsers find their feet again, where libsndfile gives up.
  void read_past_damage() {
    is_damaged_ = true;
    if (frames_are_exact && position_ >= frames) return;
    notes.push_back(
        std::format("It is damaged or cut off at {:.1f} s.", static_cast<double>(position_) / layout.rate));
    if constexpr (kHasGStreamer) {
      rest_ = open_with_gstreamer(path_, layout);
      rest_->seek(position_);
    }
  }

  fs::path path_;
  View view_;
  SndfileHandle file_;
  std::vector<float> piece_;
  std::int64_t position_ = 0;
  bool is_damaged_ = false;
  std::unique_ptr<Reader> rest_;
};

}  // namespace

std::unique_ptr<Reader> open_with_sndfile(const fs::path& path) {
  auto reader = std::make_unique<SndfileReader>(path);
  return reader->is_open() ? std::move(reader) : nullptr;
}

}  // namespace sed::audio
