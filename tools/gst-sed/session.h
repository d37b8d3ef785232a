#pragma once

#include <list>

#include "gst-sed/job.h"
#include "gst-sed/options.h"
#include "sed/ensemble.h"

namespace sed::tools {

/// Keeps all live inputs running, and so many files.
class Session {
 public:
  /// Fails now for what would fail for every file.
  explicit Session(const Options& options);

  /// Returns the exit status.
  int run();

 private:
  std::shared_ptr<Engine>& engine_of(const Input& input) { return engines_[{input.model, input.device}]; }
  void read_logs();
  std::unique_ptr<Pipeline> pipeline_for(const Input& input);
  /// With the files that follow it.
  void start(std::size_t first);
  /// Clears away the jobs that have ended, and opens the next files.
  void refill();
  void reload();
  void redraw();

  std::shared_ptr<Console> console_ = std::make_shared<Console>();
  std::vector<Input> inputs_;
  int most_files_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Engine>> engines_;
  std::optional<Outputs> outputs_;
  std::list<Job> jobs_;
  /// Of the jobs that have just ended.
  std::vector<std::unique_ptr<Pipeline>> spare_;
  /// Those that have not been started, in order.
  std::deque<std::size_t> waiting_;

  /// For the progress bar, each recording's size.
  std::map<const Input*, double> bytes_;
  double all_bytes_ = 0, bytes_done_ = 0;
  std::size_t files_done_ = 0;

  bool changed_ = true, failed_ = false;
  std::exception_ptr fatal_;
};

}  // namespace sed::tools
