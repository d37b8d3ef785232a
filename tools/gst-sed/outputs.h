#pragma once

#include "gst-sed/clip_keeper.h"
#include "gst-sed/log.h"
#include "gst-sed/mqtt/home_assistant.h"
#include "gst-sed/report/findings.h"
#include "sed/model.h"

namespace sed::tools {

/// Hands what each input reports to the logs, the labels, the meters, the broker and the report that it
/// names.
class Outputs {
 public:
  Outputs(const std::vector<Input>& inputs, std::shared_ptr<Console> console);

  /// Says what listens to an input: before start(), and when its model has changed.
  void describe(const Input& input, const ModelInfo& model);
  void start();
  /// How often the outputs need a live input's status.
  Samples status_interval_for(const Input& input) const;

  void report(const Input& input, const Event& event);
  void report(const Input& input, StatusRecord status);
  void report(const Input& input, const ClipRecord& clip);
  /// Writes a recording's own file of events.
  void write_labels(const Input& input);
  /// It has been heard to its end, was stopped, or failed. Only a file has a `length`.
  void complete(const Input& input, bool was_heard, Samples length);
  Findings& findings_of(const Input& input) { return reports_.at(input.report); }

  /// Reopens the logs, and brings the reports up to date.
  void refresh();
  void sweep_clips();
  /// Throws if the broker refused us at the start. Returns whether anyone still gets the events.
  bool are_wanted() const;
  /// Returns false if anything was lost.
  bool finish();

 private:
  /// Where one input's events go.
  struct Routes {
    std::vector<Log*> logs;
    HomeAssistant* home = nullptr;
    Findings* findings = nullptr;
    ClipKeeper* keeper = nullptr;
    std::string model;
    /// For its own file.
    std::vector<Event> events;
    bool has_own_log = false;
    /// The last, and when the next is to be written.
    std::optional<StatusRecord> status;
    UtcTime status_due;
  };

  Routes& routes_of(const Input& input);
  void write_status(const Input& input, StatusRecord status, bool is_first);

  std::shared_ptr<Console> console_;
  std::map<std::string, Log> logs_;
  std::map<BrokerSettings, HomeAssistant> homes_;
  std::map<std::string, Findings> reports_;
  std::map<std::filesystem::path, ClipKeeper> keepers_;
  std::map<const Input*, Routes> routes_;
  bool only_prints_ = true;
};

}  // namespace sed::tools
