#include "gst-sed/job.h"

#include <ranges>

#include "gst-sed/rules.h"
#include "sed/error.h"

namespace sed::tools {
namespace {

using gst::own;

constexpr guint kFirstRetryMs = 500;
constexpr guint kLongestRetryMs = 30'000;
// Cameras lock an account out after a few wrong passwords.
constexpr guint kFirstRefusedRetryMs = 30'000;
constexpr guint kLongestRefusedRetryMs = 3'600'000;
constexpr guint kConnectTimeoutMs = 30'000;

gst::Owned<GError> error_in(GstMessage* message) {
  GError* error = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
      message, &error, nullptr);
  return own(error);
}

}  // namespace

Job::Job(std::span<Input> inputs, std::unique_ptr<Pipeline> pipeline, const ModelInfo& model,
         Outputs& outputs, Console& console, Listener listener)
    : inputs_(inputs),
      input_(inputs.front()),
      labels_(model.classes.labels),
      outputs_(outputs),
      console_(console),
      listener_(std::move(listener)),
      pipeline_(std::move(pipeline)) {
  pipeline_->hand_over([this](GstMessage* message) { from_main_loop([&] { handle(message); }); });
  from_main_loop([&] {
    if (!input_.problem.empty()) return lose(input_.problem, true);
    try {
      add_taps(model);
    } catch (const Error& error) {
      return lose(error.what(), true);
    }
    connect();
  });
}

Job::~Job() { cancel_timer(); }

void Job::from_main_loop(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception&) {
    listener_.on_fatal(std::current_exception());
  }
}

void Job::after(guint milliseconds, std::function<void()> action) {
  cancel_timer();
  timer_action_ = std::move(action);
  const auto fire = [](gpointer data) -> gboolean {
    auto& job = *static_cast<Job*>(data);
    job.timer_ = 0;
    job.from_main_loop(std::exchange(job.timer_action_, {}));
    return G_SOURCE_REMOVE;
  };
  timer_ = g_timeout_add(milliseconds, fire, this);
}

void Job::cancel_timer() {
  if (timer_ != 0) g_source_remove(std::exchange(timer_, 0));
}

void Job::add_taps(const ModelInfo& model) {
  if (!input_.scores_file.empty()) score_file_.emplace(input_, labels_);
  if (std::ranges::any_of(inputs_, [](const Input& input) { return !input.scores_file.empty(); }))
    score_tap_.emplace(pipeline_->detector(),
                       [this](Samples time, auto scores) { add_scores(time, scores); });
  if (!input_.plot.empty())
    plot_.emplace(input_.plot, input_.name,
                  input_.classes.empty() ? input_.classes : reported_labels(input_, model),
                  pipeline_->detector());
}

bool Job::reload(const ModelInfo& model) {
  if (model.classes.labels != labels_ && (score_tap_ || plot_)) {
    console_.tell(input_, "It keeps the old model, whose classes its scores or its plot have.");
    return false;
  }
  gboolean is_reloaded = FALSE;
  g_signal_emit_by_name(pipeline_->detector(), "reload", &is_reloaded);
  return is_reloaded != 0;
}

void Job::connect() {
  if (input_.pace != Input::Pace::recording)
    after(kConnectTimeoutMs, [this] { lose("It sends no audio.", false); });
  connected_at_ = std::chrono::steady_clock::now();
  try {
    const bool plays = pipeline_->play(inputs_);
    files_ = pipeline_->files();
    if (plays) return;
  } catch (const Error& error) {
    return lose(error.what(), !has_heard_);
  }
  const auto message = pipeline_->pop(GST_MESSAGE_ERROR);
  message ? handle_error(message.get()) : lose("It cannot be opened.", !has_heard_);
}

void Job::disconnect() {
  cancel_timer();
  is_connected_ = false;
  pipeline_->stop();
  while (const auto message = pipeline_->pop()) {
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ELEMENT)
      pass_on(gst_message_get_structure(message.get()));
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_WARNING) handle(message.get());
  }
}

bool Job::is_from_detector(GstMessage* message) const {
  return gst_object_has_as_ancestor(message->src, GST_OBJECT(pipeline_->detector())) != 0;
}

void Job::handle(GstMessage* message) {
  switch (GST_MESSAGE_TYPE(message)) {
    case GST_MESSAGE_ELEMENT:
      if (pass_on(gst_message_get_structure(message)) == "no-input") lose("It has stopped sending.", false);
      break;
    case GST_MESSAGE_WARNING:
      if (is_from_detector(message)) console_.tell(input_, error_in(message)->message);
      break;
    case GST_MESSAGE_EOS:
      input_.is_live() && !was_a_download() ? lose("It has ended.", false) : end(State::done);
      break;
    default:
      handle_error(message);
  }
}

void Job::handle_error(GstMessage* message) {
  if (state_ != State::running || pipeline_->source() == nullptr) return;
  const auto error = error_in(message);
  const bool is_ours = is_from_detector(message);
  const bool is_refused =
      g_error_matches(error.get(), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED) != 0;
  // Trying again mends neither our own settings, nor a password, nor a microphone that was never there.
  const bool hopeless = !has_heard_ && (is_ours || is_refused || input_.kind == Input::Kind::microphone);
  const guint wait_ms = std::clamp(2 * retry_ms_, kFirstRefusedRetryMs, kLongestRefusedRetryMs);
  lose(is_ours ? error->message : pipeline_->source()->explain(*error), hopeless);
  if (is_refused && state_ == State::running) after(retry_ms_ = wait_ms, [this] { connect(); });
}

std::string Job::pass_on(const GstStructure* structure) {
  if (const auto event = gst::read_event(structure)) pass_on(*event);
  if (const auto clip = gst::read_clip(structure)) pass_on(*clip);
  auto status = gst::read_status(structure);
  if (!status) return "";
  if (status->state == "listening" && !is_connected_ && pipeline_->source() != nullptr) begin_to_hear();
  status->stream = input_.name;
  outputs_.report(input_, *status);
  return status->state;
}

/// An event belongs to the file in which it begins, and has that file's times.
void Job::pass_on(Event event) {
  event.id = pipeline_->own_id(event.id);
  if (plot_) plot_->add(event);
  const std::size_t index = files_ == nullptr                   ? 0
                            : part_of_event_.contains(event.id) ? part_of_event_[event.id]
                                                                : files_->part_at(event.onset);
  const Input& input = inputs_[index];
  event.stream = input.name;
  if (inputs_.size() > 1) {
    part_of_event_[event.id] = index;
    const Samples begin = std::min(event.onset, files_->part(index).begin);
    event.onset -= begin;
    if (event.offset) *event.offset -= begin;
    event.began = *input.start + to_duration(event.onset);
  }
  outputs_.report(input, event);
}

void Job::pass_on(const ClipRecord& clip) {
  std::map<std::size_t, std::vector<std::uint64_t>> ids_by_part;
  for (const std::uint64_t posted : clip.ids) {
    const std::uint64_t id = pipeline_->own_id(posted);
    ids_by_part[part_of_event_.contains(id) ? part_of_event_[id] : 0].push_back(id);
  }
  for (const auto& [index, ids] : ids_by_part) {
    const Samples begin = files_ != nullptr ? files_->part(index).begin : 0;
    outputs_.report(inputs_[index], ClipRecord{.stream = inputs_[index].name,
                                               .location = clip.location,
                                               .ids = ids,
                                               .onset = clip.onset - begin,
                                               .offset = clip.offset - begin,
                                               .began = clip.began});
  }
}

void Job::begin_to_hear() {
  cancel_timer();
  is_connected_ = true;
  retry_ms_ = 0;
  last_cause_.clear();
  if (!std::exchange(has_heard_, true)) {
    for (const std::string& note : pipeline_->source()->notes()) console_.tell(input_, note);
  }
  if (input_.pace != Input::Pace::unknown) return;
  input_.pace = pipeline_->source()->is_recording() ? Input::Pace::recording : Input::Pace::live;
  may_be_a_download_ = !input_.is_from_config;
  listener_.on_change();
}

/// A server need not say how long a file is, but it sends one much faster than a camera can.
bool Job::was_a_download() const {
  constexpr int kFasterBy = 3;
  gint64 heard = 0;
  return may_be_a_download_ &&
         gst_element_query_position(pipeline_->element(), GST_FORMAT_TIME, &heard) != 0 &&
         std::chrono::nanoseconds(heard) > kFasterBy * (std::chrono::steady_clock::now() - connected_at_);
}

void Job::add_scores(Samples time, std::span<const float> scores) {
  const Samples frame = score_tap_->layout().frame;
  if (inputs_.size() > 1) {
    const std::size_t index = files_->part_at(time + frame / 2);
    if (index > score_part_) {
      if (score_file_ && files_->part(score_part_).is_whole) score_file_->finish();
      score_file_.reset();
      score_part_ = index;
      if (!inputs_[index].scores_file.empty()) score_file_.emplace(inputs_[index], labels_);
    }
    const FileSource::Part part = files_->part(score_part_);
    time -= part.begin;
    if (part.is_whole && time >= part.length) return;  // the pause before the next
  }
  if (score_file_) score_file_->add(time, frame, scores);
}

void Job::report_state(const std::string& state) {
  outputs_.report(
      input_, StatusRecord{.stream = input_.name, .state = state, .time = std::chrono::system_clock::now()});
}

void Job::lose(const std::string& cause, bool hopeless) {
  // What a config names is waited for, since it may be a camera that is not up yet.
  const bool is_awaited = input_.is_live() || (input_.pace == Input::Pace::unknown && input_.is_from_config);
  if (hopeless || !is_awaited) {
    console_.tell(input_, cause);
    return end(State::failed);
  }
  disconnect();
  may_be_a_download_ = false;
  if (std::exchange(last_cause_, cause) != cause) console_.tell(input_, cause + " Trying again.");
  report_state("reconnecting");
  retry_ms_ = std::clamp(2 * retry_ms_, kFirstRetryMs, kLongestRetryMs);
  after(retry_ms_, [this] { connect(); });
}

void Job::stop() {
  if (state_ == State::running)
    from_main_loop([this] { end(input_.is_live() ? State::done : State::failed); });
}

void Job::end(State state) {
  state_ = state;
  listener_.on_change();
  // The scores are kept even if the last events cannot be written.
  from_main_loop([this] {
    if (input_.is_live() && is_connected_) report_state("stopped");
  });
  if (files_ == nullptr || state != State::done) from_main_loop([this] { disconnect(); });
  bool is_whole = true;
  for (std::size_t index = 0; index < inputs_.size(); ++index)
    is_whole &= complete(index, state == State::done);
  if (!is_whole) state_ = State::failed;
  if (plot_ && state == State::done && has_heard_) plot_->finish();
}

bool Job::complete(std::size_t index, bool has_ended) {
  const Input& input = inputs_[index];
  const FileSource::Part part = files_ != nullptr ? files_->part(index) : FileSource::Part{.is_whole = true};
  for (const std::string& note : part.notes) console_.tell(input, note);
  if (!part.problem.empty()) console_.tell(input, part.problem);
  bool is_whole = has_ended && part.is_whole;
  try {
    if (is_whole && score_file_ && score_part_ == index) score_file_->finish();
    if (is_whole) outputs_.write_labels(input);
  } catch (const Error& error) {
    console_.tell(input, error.what());
    is_whole = false;
  }
  outputs_.complete(input, files_ != nullptr ? part.length > 0 : has_heard_ || has_ended, part.length);
  return is_whole;
}

double Job::progress() const {
  if (files_ != nullptr) return std::max(0.0, static_cast<double>(files_->parts()) - 1 + files_->progress());
  gint64 position = 0;
  gint64 duration = 0;
  const bool known = gst_element_query_position(pipeline_->element(), GST_FORMAT_TIME, &position) != 0 &&
                     gst_element_query_duration(pipeline_->element(), GST_FORMAT_TIME, &duration) != 0 &&
                     duration > 0;
  return known ? std::min(1.0, static_cast<double>(position) / static_cast<double>(duration)) : 0;
}

}  // namespace sed::tools
