#include "gst-sed/job.h"

#include "gst-sed/sources.h"
#include "sed/error.h"
#include "stream/messages.h"

namespace sed::tools {
namespace {

using gst::own;

constexpr guint kFirstRetryMs = 500;
constexpr guint kLongestRetryMs = 30'000;
constexpr guint kConnectTimeoutMs = 30'000;
constexpr double kMeterInterval = 0.15;

guint64 to_nanoseconds(double seconds) { return std::llround(seconds * GST_SECOND); }

gst::Owned<GError> error_in(GstMessage* message) {
  GError* error = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(
      message, &error, nullptr);
  return own(error);
}

std::string describe(const GError& error) {
  const bool not_media = g_error_matches(&error, GST_STREAM_ERROR, GST_STREAM_ERROR_TYPE_NOT_FOUND) != 0 ||
                         g_error_matches(&error, GST_STREAM_ERROR, GST_STREAM_ERROR_WRONG_TYPE) != 0;
  if (not_media) return "It holds no audio: it is not a kind of media that GStreamer knows.";
  if (g_error_matches(&error, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED) != 0)
    return "Its audio is damaged, or was cut off.";
  return error.message;
}

}  // namespace

Schedule schedule_of(const Input& input, const ModelInfo& model) {
  // An HTTP address may be a camera's, so it is not kept waiting for long hops either.
  const bool live = input.live_settings || input.is_live() || input.kind == Input::Kind::uri;
  Schedule schedule = live ? Schedule() : Schedule::for_files(model);
  if (input.hop) schedule.hop = to_samples(*input.hop);
  if (input.lookahead) schedule.lookahead = to_samples(*input.lookahead);
  if (!live && !input.hop)
    schedule.hop =
        std::clamp(schedule.window - *schedule.lookahead, model.hop, std::max(model.hop, *schedule.hop));
  if (!live && !input.lookahead)
    schedule.lookahead = std::clamp<Samples>(schedule.window - *schedule.hop, 0, *schedule.lookahead);
  return schedule;
}

Job::Job(const Input& input, const ModelInfo& model, Console& console, Listener listener)
    : input_(input),
      console_(console),
      listener_(std::move(listener)),
      pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))),
      bus_(gst_element_get_bus(pipeline_.get())),
      detector_(make_element("sedbin")) {
  gst_bin_add(GST_BIN(pipeline_.get()), detector_);
  gst_pipeline_set_auto_flush_bus(GST_PIPELINE(pipeline_.get()), FALSE);
  configure(model);
  if (!input.scores_file.empty()) score_file_.emplace(input.scores_file, detector_, model.classes.labels);
  if (!input.plot.empty()) plot_.emplace(input.plot, input.name, detector_);

  // Most messages only tell of state changes, and need not wake the main loop.
  const auto filter = [](GstBus* /*bus*/, GstMessage* message, gpointer /*data*/) {
    constexpr auto kWanted = GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING;
    if ((GST_MESSAGE_TYPE(message) & kWanted) != 0 && !GST_MESSAGE_TYPE_IS_EXTENDED(message))
      return GST_BUS_PASS;
    gst_message_unref(message);
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(bus_.get(), filter, nullptr, nullptr);
  const auto on_message = [](GstBus* /*bus*/, GstMessage* message, gpointer self) -> gboolean {
    static_cast<Job*>(self)->from_main_loop([=] { static_cast<Job*>(self)->handle(message); });
    return G_SOURCE_CONTINUE;
  };
  gst_bus_add_watch(bus_.get(), on_message, this);
  from_main_loop([this] { connect(); });
}

Job::~Job() {
  cancel_timer();
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  gst_bus_remove_watch(bus_.get());
  gst_bus_set_flushing(bus_.get(), TRUE);
}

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

void Job::configure(const ModelInfo& model) {
  const Schedule schedule = schedule_of(input_, model);
  const auto set = [this](const char* name, const auto& value) { gst::set_property(detector_, name, value); };
  set("model", model.folder.native());
  set("device", input_.device);
  set("threads", input_.threads);
  set("channel", input_.channel);
  if (schedule.hop) set("hop", static_cast<guint64>(gst::to_time(*schedule.hop)));
  if (schedule.lookahead) set("lookahead", static_cast<guint64>(gst::to_time(*schedule.lookahead)));
  set("classes", input_.classes);
  set("thresholds", input_.thresholds);
  set("hold", to_nanoseconds(input_.hold));
  set("min-duration", to_nanoseconds(input_.min_duration));
  set("stream-name", input_.name);
  if (input_.is_live())
    set("status-interval", to_nanoseconds(console_.shows_meters() ? kMeterInterval : input_.status_interval));
}

void Job::connect() {
  if (input_.is_live()) after(kConnectTimeoutMs, [this] { lose("It sends no audio.", false); });
  try {
    source_ = add_source(input_, GST_BIN(pipeline_.get()), detector_);
  } catch (const Error& error) {
    return lose(error.what(), !has_heard_);
  }
  if (gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) return;
  const auto message = own(gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ERROR));
  message ? handle(message.get()) : lose("It cannot be opened.", !has_heard_);
}

void Job::disconnect() {
  cancel_timer();
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
  if (source_ != nullptr) gst_bin_remove(GST_BIN(pipeline_.get()), std::exchange(source_, nullptr));
  while (const auto message = own(gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ELEMENT)))
    pass_on(gst_message_get_structure(message.get()));
}

void Job::handle(GstMessage* message) {
  switch (GST_MESSAGE_TYPE(message)) {
    case GST_MESSAGE_ELEMENT:
      if (pass_on(gst_message_get_structure(message)) == "no-input") lose("It has stopped sending.", false);
      break;
    case GST_MESSAGE_WARNING:
      if (gst_object_has_as_ancestor(message->src, GST_OBJECT(detector_)) != 0)
        console_.tell(input_, error_in(message)->message);
      break;
    case GST_MESSAGE_EOS:
      input_.is_live() ? lose("It has ended.", false) : end(State::done);
      break;
    default: {
      const auto error = error_in(message);
      // Trying again mends neither our own settings, nor a password, nor a missing plugin.
      const bool hopeless =
          gst_object_has_as_ancestor(message->src, GST_OBJECT(detector_)) != 0 ||
          g_error_matches(error.get(), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_AUTHORIZED) != 0 ||
          error->domain == GST_CORE_ERROR || error->domain == GST_LIBRARY_ERROR ||
          input_.kind == Input::Kind::microphone;
      lose(describe(*error), hopeless && !has_heard_);
    }
  }
}

std::string Job::pass_on(const GstStructure* structure) {
  if (const auto event = gst::read_event(structure)) {
    console_.report(input_, *event);
    if (plot_) plot_->add(*event);
  }
  const auto status = gst::read_status(structure);
  if (!status) return "";
  console_.report(input_, *status);
  if (status->state == "listening" && source_ != nullptr) {
    cancel_timer();
    has_heard_ = true;
    retry_ms_ = 0;
    last_cause_.clear();
  }
  return status->state;
}

void Job::lose(const std::string& cause, bool hopeless) {
  if (hopeless || !input_.is_live()) {
    console_.tell(input_, cause);
    return end(State::failed);
  }
  disconnect();
  if (std::exchange(last_cause_, cause) != cause) console_.tell(input_, cause + " Trying again.");
  console_.report(input_,
                  StatusRecord{input_.name, "reconnecting", std::chrono::system_clock::now(), kSilentLevel});
  retry_ms_ = std::clamp(2 * retry_ms_, kFirstRetryMs, kLongestRetryMs);
  after(retry_ms_, [this] { connect(); });
}

void Job::stop() {
  if (state_ == State::running) end(input_.is_live() ? State::done : State::failed);
}

void Job::end(State state) {
  state_ = state;
  listener_.on_change();
  disconnect();
  if (state == State::done || has_heard_) console_.complete(input_);
  if (state != State::done) return;
  if (score_file_) score_file_->finish();
  if (plot_) plot_->finish();
}

double Job::progress() const {
  gint64 position = 0;
  gint64 duration = 0;
  const bool known = gst_element_query_position(pipeline_.get(), GST_FORMAT_TIME, &position) != 0 &&
                     gst_element_query_duration(pipeline_.get(), GST_FORMAT_TIME, &duration) != 0 &&
                     duration > 0;
  return known ? std::min(1.0, static_cast<double>(position) / static_cast<double>(duration)) : 0;
}

}  // namespace sed::tools
