#include "sed/event_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "common/files.h"
#include "events/formats.h"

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

}  // namespace

EventWriter::EventWriter(const std::filesystem::path& path, Format format)
    : name_(path == "-" ? "standard output" : path.native()),
      format_(format),
      descriptor_(path == "-" ? STDOUT_FILENO
                              : open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)),
      is_standard_output_(path == "-") {
  if (descriptor_ < 0) fail_with_errno("write to", name_);
}

EventWriter::~EventWriter() {
  if (!is_standard_output_) close(descriptor_);
}

void EventWriter::start(bool append) {
  if (std::exchange(started_, true)) return;
  sorts_ = format_ == Format::vtt && !append;
  struct stat status{};
  const bool has_content = fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
  if (has_content && (append || is_standard_output_)) return;
  if (has_content && ftruncate(descriptor_, 0) != 0) fail_with_errno("write to", name_);
  put(header_of(format_));
}

void EventWriter::put(std::string_view text) {
  if (text.empty()) return;
  const NoPipeSignal no_pipe_signal;
  write_all(descriptor_, text, name_);
}

void EventWriter::write(const EventRecord& event) {
  start(true);
  sorts_ ? held_.push_back(event) : put(format_record(event, format_));
}

void EventWriter::write(const StatusRecord& status) {
  start(true);
  put(format_record(status, format_));
}

void EventWriter::flush() {
  std::ranges::stable_sort(held_, {}, &EventRecord::onset);
  for (const EventRecord& event : std::exchange(held_, {})) put(format_record(event, format_));
}

}  // namespace sed
