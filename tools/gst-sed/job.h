#pragma once

#include "gst-sed/outputs.h"
#include "gst-sed/pipeline.h"
#include "gst-sed/plot.h"
#include "gst-sed/score_file.h"

namespace sed::tools {

/// One stream, driven by the main loop. Its inputs are one, or files that follow each other. A
/// live input that is lost is tried again, at growing intervals.
class Job {
 public:
  enum class State { running, done, failed };

  /// `on_change` is called when state() or the input's pace has changed, and `on_fatal` when an output cannot
  /// be written.
  struct Listener {
    std::function<void()> on_change;
    std::function<void(std::exception_ptr)> on_fatal;
  };

  Job(std::span<Input> inputs, std::unique_ptr<Pipeline> pipeline, const ModelInfo& model, Outputs& outputs,
      Console& console, Listener listener);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Ends it early. Open events close as stopped.
  void stop();
  /// Takes on the model as it now is on disk. Returns false, having said why, if it keeps the old one.
  bool reload(const ModelInfo& model);

  /// For another job, once this one has ended.
  std::unique_ptr<Pipeline> release_pipeline() { return std::move(pipeline_); }

  std::span<const Input> inputs() const { return inputs_; }
  State state() const { return state_; }
  /// How many of its recordings have been heard, the open one by its share.
  double progress() const;

 private:
  void add_taps(const ModelInfo& model);
  void connect();
  /// Stops the pipeline and passes on its last events.
  void disconnect();
  bool is_from_detector(GstMessage* message) const;
  void handle(GstMessage* message);
  void handle_error(GstMessage* message);
  /// Returns the state, if it is a status.
  std::string pass_on(const GstStructure* structure);
  void pass_on(Event event);
  void pass_on(const ClipRecord& clip);
  void begin_to_hear();
  bool was_a_download() const;
  void add_scores(Samples time, std::span<const float> scores);
  void report_state(const std::string& state);
  void lose(const std::string& cause, bool hopeless);
  void end(State state);
  /// Returns false if it failed.
  bool complete(std::size_t index, bool has_ended);
  /// There is one timer, so this replaces any earlier action.
  void after(guint milliseconds, std::function<void()> action);
  void cancel_timer();
  void from_main_loop(const std::function<void()>& action);

  std::span<Input> inputs_;
  Input& input_;  // the first, whose settings count
  std::vector<std::string> labels_;
  Outputs& outputs_;
  Console& console_;
  Listener listener_;
  State state_ = State::running;

  // The streaming threads use these, so they go after the pipeline has stopped.
  std::optional<ScoreTap> score_tap_;
  std::optional<ScoreFile> score_file_;
  std::size_t score_part_ = 0;
  std::optional<Plot> plot_;
  std::unique_ptr<Pipeline> pipeline_;
  const FileSource* files_ = nullptr;  // its source, once that plays these files

  /// The file in which each event began, while a clip of it may come.
  std::map<std::uint64_t, std::size_t> part_of_event_;
  bool has_heard_ = false, is_connected_ = false, may_be_a_download_ = false;
  std::chrono::steady_clock::time_point connected_at_;
  guint timer_ = 0;
  std::function<void()> timer_action_;
  guint retry_ms_ = 0;
  std::string last_cause_;
};

}  // namespace sed::tools
