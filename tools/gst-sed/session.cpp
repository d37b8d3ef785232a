#include "gst-sed/session.h"

#include <glib-unix.h>

#include <algorithm>
#include <csignal>

#include "gst-sed/plan.h"
#include "gst-sed/report/log_reader.h"
#include "gst-sed/rules.h"
#include "model/manifest.h"
#include "sed/error.h"
#include "shared/device.h"
#include "shared/download.h"
#include "shared/interrupts.h"

namespace sed::tools {
namespace {

constexpr guint kRedrawMs = 110;
constexpr guint kSweepSeconds = 600;

void check(const Input& input, const std::shared_ptr<Engine>& engine) {
  if (input.kind == Input::Kind::log) return;
  const Ensemble trial(engine, schedule_of(input, engine->model()));
  const Rules rules(input, engine->model().classes.labels);
}

}  // namespace

Session::Session(const Options& options) : inputs_(plan(options, *console_)), most_files_(options.jobs) {
  const Input* checked = nullptr;
  for (const Input& input : inputs_) {
    if (!engine_of(input)) {
      pull_backbones(find_model(input.model) / Manifest::kFileName);
      engine_of(input) = with_warning(Engine::open(input.model, input.device, input.threads));
    }
    if (checked == nullptr || checked->origin != input.origin) check(*(checked = &input), engine_of(input));
    if (input.pace != Input::Pace::recording || input.kind == Input::Kind::log) continue;
    std::error_code unknown;
    const std::uintmax_t size = std::filesystem::file_size(input.address, unknown);
    all_bytes_ += bytes_[&input] = unknown ? 1 : static_cast<double>(size);
  }
  outputs_.emplace(inputs_, console_);
  for (const Input& input : inputs_) outputs_->describe(input, engine_of(input)->model());
}

int Session::run() {
  read_logs();
  const Interrupts interrupts;
  g_unix_fd_add(
      Interrupts::descriptor(), G_IO_IN,
      [](gint, GIOCondition, gpointer) -> gboolean { return G_SOURCE_REMOVE; }, nullptr);
  g_unix_signal_add(
      SIGUSR1,
      [](gpointer self) -> gboolean { return static_cast<Session*>(self)->reload(), G_SOURCE_CONTINUE; },
      this);
  g_timeout_add_seconds(
      kSweepSeconds,
      [](gpointer self) -> gboolean {
        return static_cast<Session*>(self)->outputs_->sweep_clips(), G_SOURCE_CONTINUE;
      },
      this);
  if (console_->shows_meters())
    g_timeout_add(
        kRedrawMs,
        [](gpointer self) -> gboolean { return static_cast<Session*>(self)->redraw(), G_SOURCE_CONTINUE; },
        this);

  outputs_->start();
  // An HTTP address in a config is likely a camera's, and does not wait for a turn.
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    if (input.is_live() || (input.pace == Input::Pace::unknown && input.is_from_config)) {
      start(i);
    } else if (!input.follows && (input.kind != Input::Kind::log || !input.problem.empty())) {
      waiting_.push_back(i);
    }
  }
  try {
    for (refill(); !jobs_.empty() && !Interrupts::arrived() && !fatal_ && outputs_->are_wanted(); refill())
      g_main_context_iteration(nullptr, TRUE);
  } catch (const Error&) {
    fatal_ = std::current_exception();
  }
  const bool unfinished = !waiting_.empty() || std::ranges::any_of(jobs_, [](const Job& job) {
    return job.inputs().front().pace == Input::Pace::recording;
  });
  for (Job& job : jobs_) {
    job.stop();
    failed_ |= job.state() == Job::State::failed && job.inputs().front().is_live();
  }
  try {
    failed_ |= !outputs_->finish();
  } catch (const Error&) {
    if (!fatal_) throw;
  }
  if (fatal_) std::rethrow_exception(fatal_);
  return unfinished ? 128 + SIGINT : static_cast<int>(failed_);
}

void Session::read_logs() {
  std::vector<const Input*> logs;
  for (const Input& input : inputs_) {
    if (input.kind == Input::Kind::log && input.problem.empty()) logs.push_back(&input);
  }
  // An episode may begin in one file of a rotated log, and end in the next.
  std::ranges::stable_sort(logs, {}, [](const Input* log) { return first_time_in(log->address); });
  for (const Input* log : logs) {
    const std::string complaint =
        read_log(*log, engine_of(*log)->model().classes.labels, outputs_->findings_of(*log));
    if (!complaint.empty()) console_->tell(*log, complaint);
  }
}

std::unique_ptr<Pipeline> Session::pipeline_for(const Input& input) {
  const std::shared_ptr<Engine>& engine = engine_of(input);
  for (std::unique_ptr<Pipeline>& spare : spare_) {
    if (spare && spare->suits(input, *engine)) return std::move(spare);
  }
  return std::make_unique<Pipeline>(input, engine, outputs_->status_interval_for(input));
}

void Session::start(std::size_t first) {
  std::size_t count = 1;
  while (first + count < inputs_.size() && inputs_[first + count].follows) ++count;
  if (inputs_[first].kind == Input::Kind::demo) StatusLine().note(demo_programme());
  const Job::Listener listener{
      [this] { changed_ = true; },
      [this](std::exception_ptr error) { fatal_ = fatal_ ? fatal_ : std::move(error); }};
  jobs_.emplace_back(std::span(inputs_).subspan(first, count), pipeline_for(inputs_[first]),
                     engine_of(inputs_[first])->model(), *outputs_, *console_, listener);
}

void Session::refill() {
  while (std::exchange(changed_, false) && !fatal_) {
    jobs_.remove_if([&](Job& job) {
      if (job.state() == Job::State::running) return false;
      failed_ |= job.state() == Job::State::failed;
      for (const Input& input : job.inputs()) {
        if (!bytes_.contains(&input)) continue;
        bytes_done_ += bytes_[&input];
        ++files_done_;
      }
      spare_.push_back(job.release_pipeline());
      return true;
    });
    auto open = std::ranges::count_if(jobs_, [](const Job& job) {
      const Input& input = job.inputs().front();
      return input.pace == Input::Pace::recording || (!input.is_live() && !input.is_from_config);
    });
    for (; !waiting_.empty() && open++ < most_files_; waiting_.pop_front()) start(waiting_.front());
    spare_.clear();
  }
}

void Session::reload() {
  for (auto& [key, engine] : engines_) {
    const auto uses_it = [&](const Input& input) {
      return input.model == key.first && input.device == key.second;
    };
    try {
      const auto fresh = Engine::open(key.first, key.second, std::ranges::find_if(inputs_, uses_it)->threads);
      if (fresh == engine) continue;
      for (const Input& input : inputs_ | std::views::filter(uses_it)) check(input, fresh);
      engine = fresh;
      for (Job& job : jobs_) {
        const Input& input = job.inputs().front();
        const bool is_finite = input.pace == Input::Pace::recording && !input.live_settings;
        if (uses_it(input) && !is_finite && job.reload(engine->model()))
          outputs_->describe(input, engine->model());
      }
      console_->note(std::format("The model \"{}\" has been reloaded.", key.first));
    } catch (const std::exception& error) {
      console_->note(std::format("{} The old model stays.", error.what()));
    }
  }
  try {
    outputs_->refresh();
  } catch (const std::exception& error) {
    console_->note(error.what());
  }
}

void Session::redraw() {
  double bytes = bytes_done_;
  std::size_t files = files_done_;
  for (const Job& job : jobs_) {
    if (!bytes_.contains(&job.inputs().front())) continue;
    double heard = job.progress();
    files += static_cast<std::size_t>(heard);
    for (const Input& input : job.inputs()) bytes += bytes_[&input] * std::clamp(heard--, 0.0, 1.0);
  }
  console_->redraw({all_bytes_ > 0 ? bytes / all_bytes_ : 0, files, bytes_.size()});
}

}  // namespace sed::tools
