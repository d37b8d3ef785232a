#pragma once

#include <map>

#include "gst-sed/options.h"
#include "shared/status_line.h"

namespace sed::tools {

/// Where all that the inputs report goes: the outputs, and on a terminal a meter for each live input and a
/// progress bar for the files.
class Console {
 public:
  /// Opens the outputs, but leaves their content alone until there is something to put in its place.
  explicit Console(const std::vector<Input>& inputs);

  bool shows_meters() const { return status_.is_visible(); }

  void report(const Input& input, const Event& event);
  void report(const Input& input, const StatusRecord& status);
  /// A line on standard error.
  void tell(const Input& input, const std::string& sentence);
  /// The input has been heard to its end, or was stopped.
  void complete(const Input& input);
  /// `files_done` counts the open ones by their share.
  void redraw(double files_done);

 private:
  struct Output {
    Output(const std::string& path, Format format) : writer(path, format) {}

    EventWriter writer;
    bool append = false;
  };
  struct Meter {
    StatusRecord status;
    std::map<std::uint64_t, std::string> open_events;
    UtcTime written_at;
  };

  EventWriter& writer_of(const Input& input);

  std::map<std::string, Output> outputs_;
  std::map<const Input*, Meter> meters_;
  int files_ = 0;
  StatusLine status_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

}  // namespace sed::tools
