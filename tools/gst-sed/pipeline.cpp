#include "gst-sed/pipeline.h"

#include "audio/track_chooser.h"
#include "gst-sed/report/findings.h"
#include "gst-sed/rules.h"
#include "gst-sed/score_tap.h"

namespace sed::tools {
namespace {

/// "[LABEL=]SECONDS" as "[LABEL=]NANOSECONDS".
std::vector<std::string> in_nanoseconds(std::vector<std::string> items) {
  for (std::string& item : items) {
    const std::size_t number = item.rfind('=') + 1;
    item = std::format("{}{}", item.substr(0, number),
                       std::llround(g_ascii_strtod(&item[number], nullptr) * GST_SECOND));
  }
  return items;
}

/// Most messages only tell of state changes, and need not wake the main loop.
GstBusSyncReply filter(GstBus* /*bus*/, GstMessage* message, gpointer /*data*/) {
  constexpr auto kWanted = GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING;
  if ((GST_MESSAGE_TYPE(message) & kWanted) != 0 && !GST_MESSAGE_TYPE_IS_EXTENDED(message))
    return GST_BUS_PASS;
  gst_message_unref(message);
  return GST_BUS_DROP;
}

/// A flush leaves a resampler its phase and some samples, which would change the next file's scores.
void restart_resampler(GstElement* detector) {
  const auto resampler = gst::own(gst_bin_get_by_name(GST_BIN(detector), "resample"));
  const auto input = gst::own(gst_element_get_static_pad(resampler.get(), "sink"));
  const auto peer = gst::own(gst_pad_get_peer(input.get()));
  gst_pad_unlink(peer.get(), input.get());
  gst_element_set_state(resampler.get(), GST_STATE_READY);
  gst_element_set_state(resampler.get(), GST_STATE_PLAYING);
  gst_pad_link_full(peer.get(), input.get(), GST_PAD_LINK_CHECK_NOTHING);  // which has the caps sent again
}

}  // namespace

Pipeline::Pipeline(const Input& input, const std::shared_ptr<Engine>& engine, Samples status_interval)
    : settings_(input),
      engine_(engine),
      pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr)))),
      bus_(gst_element_get_bus(element())),
      detector_(audio::make_element("sedbin")) {
  gst_bin_add(GST_BIN(element()), detector_);
  configure(*engine, status_interval);
  gst_pipeline_set_auto_flush_bus(GST_PIPELINE(element()), FALSE);
  gst_bus_set_sync_handler(bus_.get(), filter, nullptr, nullptr);
  const auto on_message = [](GstBus* /*bus*/, GstMessage* message, gpointer self) -> gboolean {
    static_cast<Pipeline*>(self)->handler_(message);
    return G_SOURCE_CONTINUE;
  };
  gst_bus_add_watch(bus_.get(), on_message, this);
}

Pipeline::~Pipeline() {
  gst_element_set_state(element(), GST_STATE_NULL);
  gst_bus_remove_watch(bus_.get());
  gst_bus_set_flushing(bus_.get(), TRUE);
}

void Pipeline::configure(const Engine& engine, Samples status_interval) const {
  const ModelInfo& model = engine.model();
  const Schedule schedule = schedule_of(settings_, model);
  const auto set = [this](const char* name, const auto& value) { gst::set_property(detector_, name, value); };
  const auto set_time = [&](const char* name, Samples time) {
    set(name, static_cast<guint64>(gst::to_time(time)));
  };
  set("model", model.folder.native());
  set("device", engine.device());  // a GPU that was passed over is not tried again
  set("threads", settings_.threads);
  set("channel", settings_.channel);
  if (schedule.hop) set_time("hop", *schedule.hop);
  if (schedule.lookahead) set_time("lookahead", *schedule.lookahead);
  set("classes", settings_.classes);
  set("thresholds", settings_.thresholds);
  set("holds", in_nanoseconds(settings_.holds));
  set("min-durations", in_nanoseconds(settings_.min_durations));
  set("min-levels", settings_.min_levels);
  set("timezone", settings_.zone);
  if (settings_.pace != Input::Pace::unknown)
    gst_util_set_object_arg(G_OBJECT(detector_), "live", settings_.is_live() ? "true" : "false");
  if (settings_.pace != Input::Pace::recording) set_time("status-interval", status_interval);
  if (!settings_.clips_folder.empty())
    set("clip-location", std::filesystem::absolute(settings_.clips_folder).lexically_normal().native());
  set_time("clip-before", settings_.before);
  set_time("clip-after", settings_.after);
}

bool Pipeline::suits(const Input& input, const Engine& engine) const {
  // All inputs on the command line have the same options.
  const bool is_alike = input.is_from_config ? input.origin == settings_.origin : !settings_.is_from_config;
  return files_ != nullptr && GST_STATE_TARGET(element()) == GST_STATE_PLAYING &&
         input.kind == Input::Kind::file && is_alike && &engine == engine_.lock().get();
}

void Pipeline::hand_over(Handler handler) {
  handler_ = std::move(handler);
  remove_taps(detector_);
  ids_before_ = last_id_;
}

bool Pipeline::play(std::span<const Input> inputs) {
  const Input& input = inputs.front();
  // It names the clips, which in a joined stream are of many files.
  gst::set_property(detector_, "stream-name",
                    input.join && input.start ? Findings::source_of(input) : input.name);
  gst::set_property<guint64>(detector_, "start-time",
                             input.start ? input.start->time_since_epoch().count() : GST_CLOCK_TIME_NONE);
  if (files_ != nullptr) {
    if (files_->rate() != kSampleRate) restart_resampler(detector_);
    return files_->go_on_with(inputs);
  }
  source_ = input.kind == Input::Kind::file ? std::make_unique<FileSource>(inputs, detector_)
                                            : make_source(input, detector_);
  files_ = dynamic_cast<FileSource*>(source_.get());
  return gst_element_set_state(element(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
}

void Pipeline::stop() {
  gst_element_set_state(element(),
                        GST_STATE(detector_) >= GST_STATE_READY ? GST_STATE_READY : GST_STATE_NULL);
  if (source_) gst_element_set_state(source_->element(), GST_STATE_NULL);
  if (source_ && files_ == nullptr) {
    gst_bin_remove(GST_BIN(element()), source_->element());
    source_.reset();
  }
}

gst::Owned<GstMessage> Pipeline::pop(GstMessageType types) const {
  return gst::own(gst_bus_pop_filtered(bus_.get(), types));
}

std::uint64_t Pipeline::own_id(std::uint64_t id) {
  last_id_ = std::max(last_id_, id);
  return id - ids_before_;
}

}  // namespace sed::tools
