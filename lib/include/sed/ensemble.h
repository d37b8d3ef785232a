#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "sed/model.h"
#include "sed/scores.h"

namespace sed {

class SlidingWindow;

/// A model's members on a device, and the threads that run them. Streams that wait at the same time are run
/// as one batch. It is safe to share between threads.
class Engine {
 public:
  struct Stats {
    std::int64_t hops = 0;
    std::int64_t batches = 0;
    std::int64_t multiply_adds = 0;
  };
  class Runtime;

  /// The process's engine for this model and device ("auto", "cpu", "cuda" or "cuda:N"), loaded if nobody
  /// holds it yet or its files have changed. It uses as many threads as the most that any caller asked for; 0
  /// asks for one for each core.
  static std::shared_ptr<Engine> open(const std::string& model = "default",
                                      const std::string& device = "auto", int threads = 0);

  explicit Engine(std::unique_ptr<Runtime> runtime);
  ~Engine();

  const ModelInfo& model() const;
  /// "cpu" or "cuda:N".
  std::string device() const;
  /// A sentence for the user, if "auto" took the CPU although there is an NVIDIA driver.
  std::string warning() const;
  Stats stats() const;
  /// For the library's own use.
  Runtime& runtime() const { return *runtime_; }

 private:
  std::unique_ptr<Runtime> runtime_;
};

/// When a stream is scored. What is not set comes from the model.
struct Schedule {
  Samples window = Samples{10} * kSampleRate;
  std::optional<Samples> hop;
  std::optional<Samples> lookahead;
  /// While the audio is a steady background and all scores are low, hops on the CPU wait up to so long, and
  /// are then run together.
  Samples rest = 0;
  /// Whether an idle engine may compute on the caller's thread, which saves two wake-ups a hop. LibTorch then
  /// overwrites that thread's OpenMP settings.
  bool lends_thread = false;

  /// Long hops for recordings, where nobody waits for the answer.
  static Schedule for_files(const ModelInfo& model);
};

/// Scores one stream with a window that slides over it.
class Ensemble {
 public:
  explicit Ensemble(const std::shared_ptr<Engine>& engine, const Schedule& schedule = {});
  Ensemble(Ensemble&&) noexcept;
  Ensemble& operator=(Ensemble&&) noexcept;
  ~Ensemble();

  /// Takes the stream's next frames, of the model's front ends, and runs each hop that they complete.
  Scores push(const Features& features);
  /// Like push(), for a stream that has fallen behind: the hops are run together, in as few passes as the
  /// window allows.
  Scores catch_up(std::span<const Features> backlog);
  /// Ends the stream: returns its remaining rows and resets.
  Scores drain();
  void reset();

  const ScoreLayout& layout() const;
  Samples hop() const;
  /// Every hop falls on a multiple of this, so it is the best MelSpectrogram::Settings::block.
  Samples block() const;
  /// The longest that a frame waits to be scored.
  Samples longest_wait() const;

 private:
  std::unique_ptr<SlidingWindow> window_;
};

}  // namespace sed
