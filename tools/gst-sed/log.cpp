#include "gst-sed/log.h"

#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "common/files.h"
#include "events/formats.h"
#include "gst-sed/output_folder.h"
#include "gst-sed/pattern.h"
#include "sed/error.h"

namespace sed::tools {
namespace {

constexpr std::size_t kMostWaiting = 20'000;
constexpr std::chrono::seconds kPatience{3};

std::optional<Format> format_of_content(const std::string& path) {
  static const Pattern kText(R"(^.*  (onset|offset|status) )");
  static const Pattern kAudacity(R"(^[\d.]+\t[\d.]+\t)");
  const std::string start = read_part(path, 4096);
  for (const Format format : {Format::tsv, Format::csv, Format::vtt, Format::raven}) {
    if (start.starts_with(header_of(format))) return format;
  }
  if (start.starts_with('{')) return Format::jsonl;
  if (kAudacity.is_in(start)) return Format::audacity;
  return kText.is_in(start) ? std::optional(Format::text) : std::nullopt;
}

}  // namespace

/// One thread at a time uses it, but for the atomics.
struct Log::File {
  std::string path;
  std::optional<Format> format;
  std::string zone;
  std::shared_ptr<Console> console;
  bool append = false;
  std::unique_ptr<EventWriter> writer;
  std::atomic<bool> is_failing = false;
  std::atomic<std::size_t> lost = 0;

  void open() {
    if (!format && append && path != "-") format = format_of_content(path);
    if (!format) format = format_named_by(path).value_or(Format::text);
    writer = std::make_unique<EventWriter>(path, *format, zone);
  }

  void run(const std::function<void(EventWriter&)>& action) {
    if (!writer) open();
    writer->start(append);
    action(*writer);
  }

  void survive(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      ++lost;
      if (!is_failing.exchange(true)) console->note(error.what());
      g_main_context_wakeup(nullptr);
    }
  }
};

Log::Log(std::string path, std::optional<Format> format, const std::string& zone,
         std::shared_ptr<Console> console)
    : file_(std::make_shared<File>(std::move(path), format, zone, std::move(console))) {
  const EventWriter trial(file_->path, Format::text, zone);
}

void Log::add(const Input& input) {
  if (input.pace != Input::Pace::recording) streams_.push_back(&input);
  if (!input.is_live()) waiting_.push_back(&input);
}

bool Log::is_live() const {
  return std::ranges::any_of(streams_,
                             [](const Input* input) { return input->pace != Input::Pace::recording; });
}

void Log::run(std::function<void(EventWriter&)> action) {
  const bool is_terminal = file_->path == "-" && isatty(STDOUT_FILENO) != 0;
  if (!std::exchange(has_begun_, true)) {
    file_->append = is_live() || is_live_log(file_->path);
    if (is_live() && !is_terminal) worker_.emplace("log", kMostWaiting);
  }
  if (file_->path == "-") file_->console->clear();
  if (!worker_ && !is_live()) return file_->run(action);
  if (!worker_) return file_->survive([&] { file_->run(action); });
  if (!worker_->is_full()) {
    worker_->add(1,
                 [file = file_, action = std::move(action)] { file->survive([&] { file->run(action); }); });
  } else if (file_->lost++ == 0) {
    file_->console->note(
        std::format("\"{}\" takes no more lines. They are dropped until it does.", file_->path));
  }
}

void Log::settle(const StatusRecord& status) {
  run([stream = status.stream, settled = status.settled, is_listening = status.state == "listening"](
          EventWriter& writer) { is_listening ? writer.flush(stream, settled) : writer.flush(stream); });
}

void Log::complete(const Input& input, bool was_heard) {
  if (was_heard) run([](EventWriter& /*writer*/) {});
  complete_.insert(&input);
  for (; !waiting_.empty() && (waiting_.front()->is_live() || complete_.erase(waiting_.front()) > 0);
       waiting_.pop_front()) {
    if (has_begun_) run([stream = waiting_.front()->name](EventWriter& writer) { writer.flush(stream); });
  }
}

void Log::reopen() {
  if (!worker_ || file_->path == "-") return;
  worker_->add(0, [file = file_] {
    file->is_failing = false;
    file->survive([&] { file->open(); });
  });
}

bool Log::is_failing() const { return file_->is_failing; }

bool Log::finish() {
  if (has_begun_ && !is_failing()) run([](EventWriter& writer) { writer.flush(); });
  const std::size_t lost = (worker_ ? worker_->finish(kPatience) : 0) + file_->lost;
  if (lost > 0 && file_->path != "-")
    file_->console->note(std::format("{} writes to \"{}\" were lost.", lost, file_->path));
  return lost == 0;
}

}  // namespace sed::tools
