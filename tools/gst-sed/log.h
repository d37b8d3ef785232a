#pragma once

#include <deque>
#include <set>

#include "glue/worker.h"
#include "gst-sed/console.h"

namespace sed::tools {

/// A file or a pipe that inputs write their events to. For recordings a failed write is an Error, and tables
/// come in the order of the inputs. A live input neither waits for it, nor stops when it fails.
class Log {
 public:
  /// Opens it, but leaves its content alone until there is something to put in its place. Without a format,
  /// an earlier log's counts, or else the extension.
  Log(std::string path, std::optional<Format> format, const std::string& zone,
      std::shared_ptr<Console> console);

  void add(const Input& input);
  template <typename Record>
  void write(const Record& record) {
    run([record](EventWriter& writer) { writer.write(record); });
  }
  /// Writes the captions that no earlier one can follow.
  void settle(const StatusRecord& status);
  /// `was_heard` is false for an input that gave no audio.
  void complete(const Input& input, bool was_heard);
  /// Goes on in a new file, if the old one has been moved.
  void reopen();

  /// Its reader has gone, or its disk is full.
  bool is_failing() const;
  /// Returns false, having said so, if anything was lost.
  bool finish();

 private:
  struct File;
  void run(std::function<void(EventWriter&)> action);
  bool is_live() const;

  std::shared_ptr<File> file_;
  std::vector<const Input*> streams_;
  /// The recordings whose tables have not been written, in order.
  std::deque<const Input*> waiting_;
  std::set<const Input*> complete_;
  bool has_begun_ = false;
  std::optional<gst::Worker> worker_;
};

}  // namespace sed::tools
