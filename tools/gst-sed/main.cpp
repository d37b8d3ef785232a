// gst-sed: runs a pipeline for each input, and writes what they hear.

#include <glib-unix.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <print>

#include "common/fail.h"
#include "config.h"
#include "elements/elements.h"
#include "gst-sed/addresses.h"
#include "gst-sed/job.h"
#include "gst-sed/microphones.h"
#include "gst-sed/sources.h"
#include "model/manifest.h"
#include "sed/names.h"
#include "shared/device.h"
#include "shared/download.h"

namespace sed::tools {
namespace {

/// Keeps all live inputs running, and so many files.
class Session {
 public:
  Session(std::vector<Input> inputs, int most_files) : inputs_(std::move(inputs)), most_files_(most_files) {
    std::map<std::string, std::string> devices;  // so that a GPU that is passed over is spoken of once
    for (Input& input : inputs_) {
      std::string& device = devices[input.device];
      if (device.empty()) device = settle_device(input.device);
      input.device = device;
    }
    for (const Input& input : inputs_) check(input);
    console_.emplace(inputs_);
  }

  /// Returns the exit status.
  int run() {
    const auto interrupt = [](gpointer self) -> gboolean {
      static_cast<Session*>(self)->interrupted_ = true;
      return G_SOURCE_REMOVE;  // a second signal ends the process at once
    };
    for (const int signal : {SIGINT, SIGTERM}) g_unix_signal_add(signal, interrupt, this);
    if (console_->shows_meters()) {
      g_timeout_add(
          110, [](gpointer self) -> gboolean { return static_cast<Session*>(self)->redraw(); }, this);
    }

    for (const Input& input : inputs_) {
      if (input.is_live()) start(input);
    }
    for (refill(); !jobs_.empty() && !interrupted_ && !fatal_; refill())
      g_main_context_iteration(nullptr, TRUE);
    if (fatal_) std::rethrow_exception(fatal_);
    for (Job& job : jobs_) job.stop();
    const bool unfinished =
        files_done_ < std::ssize(inputs_) - std::ranges::count_if(inputs_, &Input::is_live);
    return unfinished ? 128 + SIGINT : static_cast<int>(failed_);
  }

 private:
  /// Loads the input's model, and fails now for what would fail for every file.
  void check(const Input& input) {
    std::shared_ptr<Engine>& engine = engines_[{input.model, input.device}];
    if (!engine) {
      pull_backbones(find_model(input.model) / Manifest::kFileName);
      engine = Engine::open(input.model, input.device, input.threads);
    }
    const Ensemble trial(engine, schedule_of(input, engine->model()));
    for (const std::string& label : input.classes) index_of_label(label, engine->model().classes.labels);
    per_class(input.thresholds, engine->model().classes.labels, 1);
  }

  void start(const Input& input) {
    if (input.kind == Input::Kind::demo) StatusLine().note(demo_programme());
    const Job::Listener listener{[this] { changed_ = true; },
                                 [this](std::exception_ptr error) { fatal_ = std::move(error); }};
    jobs_.emplace_back(input, engines_.at({input.model, input.device})->model(), *console_, listener);
  }

  /// Clears away the jobs that have ended, and opens the next files.
  void refill() {
    while (std::exchange(changed_, false) && !fatal_) {
      jobs_.remove_if([&](const Job& job) {
        if (job.state() == Job::State::running) return false;
        failed_ |= job.state() == Job::State::failed;
        files_done_ += static_cast<int>(!job.input().is_live());
        return true;
      });
      for (; next_ < inputs_.size() && files_started_ - files_done_ < most_files_; ++next_) {
        if (inputs_[next_].is_live()) continue;
        ++files_started_;
        start(inputs_[next_]);
      }
    }
  }

  gboolean redraw() {
    double done = files_done_;
    for (const Job& job : jobs_) done += job.input().is_live() ? 0 : job.progress();
    console_->redraw(done);
    return G_SOURCE_CONTINUE;
  }

  std::vector<Input> inputs_;
  int most_files_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Engine>> engines_;
  std::optional<Console> console_;
  std::list<Job> jobs_;
  std::size_t next_ = 0;
  int files_started_ = 0, files_done_ = 0;
  bool changed_ = true, interrupted_ = false, failed_ = false;
  std::exception_ptr fatal_;
};

/// A camera takes about ten descriptors, and the usual soft limit is 1024.
void allow_many_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int run(int argc, char** argv) {
  const Options options = read_options(argc, argv);
  allow_many_descriptors();
  gst_init(nullptr, nullptr);
  gst_plugin_register_static(GST_VERSION_MAJOR, GST_VERSION_MINOR, "sed-built-in", "Sound event detection",
                             gst::register_elements, SED_VERSION, "MIT/X11", "gst-sed", "gst-sed",
                             "Unknown package origin");
  if (options.list_microphones) {
    std::print("{}", list_microphones());
    return 0;
  }
  return Session(expand(options.inputs), options.jobs).run();
}

}  // namespace
}  // namespace sed::tools

int main(int argc, char** argv) try {
  return sed::tools::run(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gst-sed: %s\n", error.what());
  return 1;
}
