#include "consumers/clip_file.h"

#include <FLAC/metadata.h>

#include <algorithm>
#include <format>
#include <mutex>
#include <set>

#include "common/fail.h"
#include "events/formats.h"

namespace sed::gst {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kLongestPart = 90;  // in bytes; two of them and the time fit in a file name
constexpr std::uintmax_t kReserve = 500'000'000;
constexpr unsigned kMode = 0640;

/// Text that leads nowhere and means nothing to a shell or another file system. Of a long one, the end is
/// kept.
std::string plain(std::string_view text) {
  std::string part = printable(text);
  std::ranges::replace_if(
      part, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  part.erase(0, part.size() - std::min(part.size(), kLongestPart));
  while (!part.empty() && (valid_utf8(part) == 0 || part.find_first_of("._-") == 0)) part.erase(0, 1);
  return part.empty() ? "_" : part;
}

/// The first path with that name that is neither on the disk nor being written by another stream.
std::shared_ptr<const fs::path> reserve(const fs::path& folder, const std::string& name) {
  std::error_code reported_by_open;
  const fs::space_info space = fs::space(folder, reported_by_open);
  if (!reported_by_open && space.available < std::min(kReserve, space.capacity / 20))
    fail("The disk of \"{}\" is nearly full, so no clips are written.", folder.native());

  // Never destroyed, since a worker may outlive main().
  static auto& mutex = *new std::mutex;  // guards `taken`
  static auto& taken = *new std::set<fs::path>;
  const auto release = [](const fs::path* path) {
    const std::scoped_lock lock(mutex);
    taken.erase(fs::path(*path));
  };
  for (int copy = 1;; ++copy) {
    const fs::path path = folder / (copy == 1 ? name + ".flac" : std::format("{}_{}.flac", name, copy));
    std::unique_lock lock(mutex);
    const auto [entry, fresh] = taken.insert(path);
    lock.unlock();
    if (!fresh) continue;
    std::shared_ptr<const fs::path> reserved(&*entry, release);
    if (!fs::exists(fs::symlink_status(path, reported_by_open))) return reserved;
  }
}

}  // namespace

std::string clip_name(const Event& event, const std::string& zone) {
  namespace chrono = std::chrono;
  const std::string start = std::format("{}_{}_", plain(event.stream), plain(event.label));
  if (!event.began) {
    const auto ms = chrono::round<chrono::milliseconds>(to_duration(event.onset)).count();
    return std::format("{}{:02}h{:02}m{:02}.{:03}s", start, ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60,
                       ms % 1000);
  }
  const chrono::seconds offset = utc_offset(*event.began, zone);
  return std::format("{}{:%Y%m%dT%H%M%S}{}{:%H%M}", start,
                     chrono::floor<chrono::seconds>(*event.began + offset), offset.count() < 0 ? '-' : '+',
                     chrono::abs(offset));
}

ClipFile::ClipFile(const fs::path& folder, const std::string& name, ClipFormat format)
    : channels_(format.channels),
      path_(reserve(folder, name)),
      file_(*path_, kMode),
      tags_(FLAC__metadata_object_new(FLAC__METADATA_TYPE_VORBIS_COMMENT), FLAC__metadata_object_delete),
      encoder_(FLAC__stream_encoder_new(), FLAC__stream_encoder_delete) {
  // The title tells a clip from a user's copy of it, when old ones are deleted.
  for (std::string tag :
       {std::string("ENCODER=gst-sed"), "TITLE=gst-sed clip " + path_->filename().native()}) {
    FLAC__metadata_object_vorbiscomment_append_comment(
        tags_.get(), {static_cast<FLAC__uint32>(tag.size()), reinterpret_cast<FLAC__byte*>(tag.data())}, 1);
  }
  FLAC__StreamMetadata* tags = tags_.get();
  FLAC__stream_encoder_set_metadata(encoder_.get(), &tags, 1);
  FLAC__stream_encoder_set_compression_level(encoder_.get(), 2);  // the highest without linear prediction
  FLAC__stream_encoder_set_streamable_subset(encoder_.get(), 0);  // it leaves out some rates
  FLAC__stream_encoder_set_sample_rate(encoder_.get(), format.rate);
  FLAC__stream_encoder_set_channels(encoder_.get(), format.channels);
  FLAC__stream_encoder_set_bits_per_sample(encoder_.get(), format.bits);
  const auto status = FLAC__stream_encoder_init_file(encoder_.get(), file_.draft().c_str(), nullptr, nullptr);
  if (status == FLAC__STREAM_ENCODER_INIT_STATUS_ENCODER_ERROR) fail_with_errno("write to", path_->native());
  if (status != FLAC__STREAM_ENCODER_INIT_STATUS_OK) fail("FLAC cannot hold audio at {} Hz.", format.rate);
}

ClipFile::~ClipFile() = default;

void ClipFile::write(std::span<const std::int32_t> samples) {
  if (FLAC__stream_encoder_process_interleaved(encoder_.get(), samples.data(), samples.size() / channels_) ==
      0)
    fail_with_errno("write to", path_->native());
}

const fs::path& ClipFile::commit() {
  if (FLAC__stream_encoder_finish(encoder_.get()) == 0) fail_with_errno("write to", path_->native());
  file_.commit();
  return *path_;
}

}  // namespace sed::gst
