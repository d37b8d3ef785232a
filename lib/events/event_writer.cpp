#include "sed/event_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <format>
#include <ranges>

#include "common/files.h"
#include "events/formats.h"
#include "sed/error.h"

namespace sed {
namespace {

/// While it lives, a write to a closed pipe on this thread fails instead of killing the host application.
class NoPipeSignal {
 public:
  NoPipeSignal() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
  }
  NoPipeSignal(const NoPipeSignal&) = delete;
  NoPipeSignal& operator=(const NoPipeSignal&) = delete;
  ~NoPipeSignal() {
    const timespec no_wait{};
    sigtimedwait(&pipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t pipe_{}, before_{};
};

/// Nothing for a pipe or a device.
std::optional<off_t> size_of(int descriptor) {
  struct stat status{};
  const bool regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  return regular ? std::optional(status.st_size) : std::nullopt;
}

}  // namespace

EventWriter::EventWriter(const std::filesystem::path& path, Format format, std::string zone)
    : path_(path),
      name_(path == "-" ? "standard output" : path.native()),
      format_(format),
      zone_(std::move(zone)) {
  utc_offset({}, zone_);  // an unknown zone is refused now
  if (path != "-") check_output(path);
  // Opening a named pipe waits for its reader, which is for the thread that writes to do.
  std::error_code reported_by_open;
  if (!std::filesystem::is_fifo(path, reported_by_open)) open_file();
}

EventWriter::~EventWriter() {
  try {
    flush();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever wants to know calls flush() first
  }
  if (path_ != "-" && descriptor_ >= 0) close(descriptor_);
}

void EventWriter::open_file() {
  descriptor_ =
      path_ == "-" ? STDOUT_FILENO : open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_with_errno("write to", name_);
}

void EventWriter::start(bool append) {
  if (started_) return;
  if (descriptor_ < 0) open_file();
  sorts_ = format_ == Format::vtt || !append;
  std::string opening = header_of(format_);
  if (size_of(descriptor_) > 0 && !append && path_ != "-") {
    if (ftruncate(descriptor_, 0) != 0) fail_with_errno("write to", name_);
  } else if (size_of(descriptor_) > 0) {
    const std::string again = std::format("/proc/self/fd/{}", descriptor_);
    const auto file = access(again.c_str(), R_OK) == 0 ? std::make_unique<MappedFile>(again) : nullptr;
    const std::string_view content = file ? file->bytes() : opening;
    if (format_ == Format::raven) entries_ = std::max<std::int64_t>(0, std::ranges::count(content, '\n') - 1);
    const bool cut_short = !content.empty() && !content.ends_with('\n');  // by a power cut, say
    if (content.contains(opening.substr(0, opening.find('\n')))) opening.clear();
    if (cut_short) opening.insert(0, "\n");
  }
  put(opening);
  started_ = true;
}

void EventWriter::put(std::string_view text) {
  if (text.empty()) return;
  const NoPipeSignal no_pipe_signal;
  const std::optional<off_t> before = size_of(descriptor_);
  try {
    write_all(descriptor_, text, name_);
  } catch (const Error&) {
    // A full disk takes part of a line. More than a line would be another writer's.
    const bool part =
        before && size_of(descriptor_) > before && size_of(descriptor_) < *before + std::ssize(text);
    if (part && ftruncate(descriptor_, *before) == 0) lseek(descriptor_, 0, SEEK_END);
    throw;
  }
}

void EventWriter::put(const Event& event) {
  put(sorts_ ? format_recorded(event, format_, zone_, entries_ + 1)
             : format_record(event, format_, zone_, entries_ + 1));
  if (event.offset) ++entries_;
}

void EventWriter::write(const Event& event) {
  start(true);
  if (!sorts_ || is_stream(format_)) return put(event);
  if (event.offset) held_.push_back(event);
}

void EventWriter::write(const StatusRecord& status) {
  start(true);
  put(format_record(status, format_));
}

void EventWriter::write(const ClipRecord& clip) {
  start(true);
  put(format_record(clip, format_));
}

void EventWriter::flush(const std::string& stream, Samples settled) {
  const auto tail = std::ranges::stable_partition(
      held_, [&](const Event& event) { return event.stream != stream || event.onset >= settled; });
  auto due = tail | std::views::as_rvalue | std::ranges::to<std::vector>();
  held_.erase(tail.begin(), tail.end());
  std::ranges::stable_sort(due, {}, &Event::onset);
  for (const Event& event : due) put(event);
}

void EventWriter::flush_before(Samples settled) {
  const auto is_due = [&](const Event& event) { return event.onset < settled; };
  for (auto due = held_.end(); (due = std::ranges::find_if(held_, is_due)) != held_.end();)
    flush(std::string(due->stream), settled);
}

}  // namespace sed
