#pragma once

#include "gst-sed/console.h"
#include "gst-sed/plot.h"
#include "gst-sed/score_file.h"
#include "sed/ensemble.h"

namespace sed::tools {

/// When and how often an input is scored.
Schedule schedule_of(const Input& input, const ModelInfo& model);

/// One input's pipeline, driven by the main loop. A live input that is lost is tried again, at growing
/// intervals.
class Job {
 public:
  enum class State { running, done, failed };

  /// `on_change` is called when state() has changed, and `on_fatal` when an output cannot be written.
  struct Listener {
    std::function<void()> on_change;
    std::function<void(std::exception_ptr)> on_fatal;
  };

  Job(const Input& input, const ModelInfo& model, Console& console, Listener listener);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Ends it early. Open events close as stopped.
  void stop();

  const Input& input() const { return input_; }
  State state() const { return state_; }
  /// The share of a file that has been heard.
  double progress() const;

 private:
  void configure(const ModelInfo& model);
  void connect();
  /// Stops the pipeline and passes on its last events.
  void disconnect();
  void handle(GstMessage* message);
  /// Returns the state, if it is a status.
  std::string pass_on(const GstStructure* structure);
  void lose(const std::string& cause, bool hopeless);
  void end(State state);
  /// There is one timer, so this replaces any earlier action.
  void after(guint milliseconds, std::function<void()> action);
  void cancel_timer();
  void from_main_loop(const std::function<void()>& action);

  const Input& input_;
  Console& console_;
  Listener listener_;
  State state_ = State::running;

  std::optional<ScoreFile> score_file_;
  std::optional<Plot> plot_;
  gst::Owned<GstElement> pipeline_;
  gst::Owned<GstBus> bus_;
  GstElement* detector_ = nullptr;  // stays across reconnections, so that ids keep rising
  GstElement* source_ = nullptr;

  bool has_heard_ = false;
  guint timer_ = 0;
  std::function<void()> timer_action_;
  guint retry_ms_ = 0;
  std::string last_cause_;
};

}  // namespace sed::tools
