#pragma once

#include <map>
#include <mutex>

#include "gst-sed/input.h"
#include "shared/status_line.h"

namespace sed::tools {

/// Standard error: the messages, and on a terminal a meter for each live input and a progress bar for the
/// files. Any thread may use it.
class Console {
 public:
  struct Progress {
    /// Of all the files' bytes.
    double share = 0;
    std::size_t files_done = 0, files = 0;
  };

  bool shows_meters() const { return status_.is_visible(); }

  void note(const std::string& sentence);
  void tell(const Input& input, const std::string& sentence) { note(input.name + ": " + sentence); }

  void show(const Input& input, const Event& event);
  void show(const Input& input, const StatusRecord& status);
  /// Call before writing to the terminal.
  void clear();
  void redraw(const Progress& progress);

 private:
  struct Meter {
    StatusRecord status;
    std::map<std::uint64_t, std::string> open_events;
  };

  std::mutex mutex_;  // guards all below
  std::map<const Input*, Meter> meters_;
  StatusLine status_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace sed::tools
