#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>

#include "support/files.h"

namespace sed::test {

using Json = nlohmann::json;

struct Outcome {
  int status = 0;  // 128 and the signal, if one ended it
  std::string out, err;

  std::vector<Json> json_lines() const;
};
void PrintTo(const Outcome& outcome, std::ostream* stream);

MATCHER(Succeeds, "") { return arg.status == 0; }
/// One sentence on standard error, and a status that is neither success nor a crash.
MATCHER_P(FailsSaying, part, "") {
  return arg.status == 1 && lines_of(arg.err).size() == 1 && arg.err.find(part) != std::string::npos;
}

/// A bash command that runs beside the test, in `folder`. It is killed if it outlives this.
class Process {
 public:
  Process(const std::string& command, const fs::path& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// What it has printed so far.
  Outcome so_far() const;
  /// Returns false if `text` has not come `count` times on either output within a minute.
  bool wait_for(const std::string& text, int count = 1) const;
  void signal(int number) const;
  Outcome finish();

 private:
  Scratch outputs_;
  pid_t id_ = -1;
};

Outcome run(const std::string& command, const fs::path& folder = ".");

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace sed::test
