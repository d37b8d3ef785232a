#include "elements/rig.h"

#include <map>

#include "support/shell.h"

namespace sed::test {
namespace {

/// The plugin is loaded as users load it, from GST_PLUGIN_PATH. A GLib warning is a fault.
class GStreamer : public testing::Environment {
  void SetUp() override {
    gst_init(nullptr, nullptr);
    g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  }
  void TearDown() override { gst_deinit(); }
};
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): this is how GoogleTest registers one
const testing::Environment* const kEnvironment = testing::AddGlobalTestEnvironment(new GStreamer);

}  // namespace

double Heard::seconds(const char* field) const {
  return static_cast<double>(gst::field<guint64>(fields.get(), field).value_or(0)) / GST_SECOND;
}

void PrintTo(const Heard& heard, std::ostream* stream) {
  *stream << heard.name << " " << heard.label << " " << heard.start << "-" << heard.end << " " << heard.reason
          << heard.state;
}

Pipeline::Pipeline(std::string description) {
  for (std::size_t at = 0; (at = description.find("MODEL")) != std::string::npos;)
    description.replace(at, 5, tone_model());
  GError* error = nullptr;
  GstElement* top = gst_parse_launch(description.c_str(), &error);
  if (const auto problem = own(error)) throw Error(problem->message);
  pipeline_ = own(GST_ELEMENT(gst_object_ref_sink(GST_IS_PIPELINE(top) ? top : gst_pipeline_new(nullptr))));
  if (top != get()) gst_bin_add(GST_BIN(get()), top);
  const auto on_message = [](GstBus* /*bus*/, GstMessage* message, gpointer self) {
    static_cast<Pipeline*>(self)->record(own(message).get());
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(own(gst_element_get_bus(get())).get(), on_message, this, nullptr);
}

Pipeline::~Pipeline() { gst_element_set_state(get(), GST_STATE_NULL); }

void Pipeline::record(GstMessage* message) {
  const std::scoped_lock lock(mutex_);
  GError* error = nullptr;
  if (message->type == GST_MESSAGE_EOS && !end_) end_ = "";
  if (message->type == GST_MESSAGE_ERROR && !end_) {
    gst_message_parse_error(message, &error, nullptr);
    error_ = own(error);
    end_ = error->message;
  }
  if (message->type == GST_MESSAGE_WARNING) {
    gst_message_parse_warning(message, &error, nullptr);
    warnings_.emplace_back(own(error)->message);
  }
  if (message->type == GST_MESSAGE_LATENCY) heard_.push_back({"latency"});
  if (message->type != GST_MESSAGE_ELEMENT) return;
  const GstStructure* s = gst_message_get_structure(message);
  const auto text = [&](const char* name) { return gst::field<std::string>(s, name).value_or(""); };
  Heard& heard = heard_.emplace_back(Heard{gst_structure_get_name(s), text("label"), text("reason"),
                                           text("state"), gst::field<guint64>(s, "id").value_or(0)});
  heard.fields.reset(gst_structure_copy(s), gst_structure_free);
  heard.start = heard.seconds("stream-time");
  heard.end = heard.seconds("end-stream-time");
}

Owned<GstElement> Pipeline::child(const char* name) const {
  return own(gst_bin_get_by_name(GST_BIN(get()), name));
}

bool Pipeline::set_state(GstState state) const {
  GstState reached = GST_STATE_VOID_PENDING;
  if (gst_element_set_state(get(), state) == GST_STATE_CHANGE_FAILURE) return false;
  gst_element_get_state(get(), &reached, nullptr, 60 * GST_SECOND);
  return reached == state;
}

std::string Pipeline::play_to_end() {
  gst_element_set_state(get(), GST_STATE_PLAYING);
  return wait_for_end();
}

std::string Pipeline::wait_for_end() {
  eventually([&] {
    const std::scoped_lock lock(mutex_);
    return end_.has_value();
  });
  const std::scoped_lock lock(mutex_);
  return std::exchange(end_, std::nullopt).value_or("It did not end.");
}

bool Pipeline::wait_for(const std::string& name, std::size_t count) const {
  return eventually([&] { return heard(name).size() >= count; });
}

std::vector<Heard> Pipeline::heard(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  std::vector<Heard> named;
  std::ranges::copy_if(heard_, std::back_inserter(named),
                       [&](const Heard& heard) { return heard.name == name; });
  return named;
}

std::vector<Heard> Pipeline::events() const {
  {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, const Heard*> open;  // by label
    guint64 last_id = 0;
    for (const Heard& heard : heard_) {
      if (heard.name == "sed-onset") {
        EXPECT_EQ(heard.id, ++last_id);
        EXPECT_TRUE(open.emplace(heard.label, &heard).second) << "a second onset of " << heard.label;
      } else if (heard.name == "sed-offset") {
        const auto onset = open.extract(heard.label);
        EXPECT_TRUE(onset && onset.mapped()->id == heard.id && onset.mapped()->start == heard.start)
            << "no onset for " << heard.id;
        EXPECT_LE(heard.start, heard.end);
      }
    }
    EXPECT_THAT(open, IsEmpty());
  }
  return heard("sed-offset");
}

std::vector<std::string> Pipeline::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

bool Pipeline::failed_with(gst::ErrorCode code) const {
  const std::scoped_lock lock(mutex_);
  return g_error_matches(error_.get(), code.domain, code.code) != 0;
}

Rig::Rig(const std::string& properties, bool live, int channels)
    : Pipeline("sedbin name=sed model=MODEL " + properties),
      live(live),
      pad_(GST_PAD(gst_object_ref_sink(gst_pad_new("feed", GST_PAD_SRC)))) {
  gst_pad_set_element_private(pad_.get(), this);
  gst_pad_set_query_function(pad_.get(), [](GstPad* pad, GstObject* parent, GstQuery* query) -> gboolean {
    if (query->type != GST_QUERY_LATENCY) return gst_pad_query_default(pad, parent, query);
    gst_query_set_latency(query, static_cast<Rig*>(gst_pad_get_element_private(pad))->live, 0,
                          GST_CLOCK_TIME_NONE);
    return TRUE;
  });
  gst_pad_set_active(pad_.get(), TRUE);
  gst_pad_link(pad_.get(), own(gst_element_get_static_pad(child("sed").get(), "sink")).get());
  gst_element_set_state(get(), GST_STATE_PLAYING);
  send(gst_event_new_stream_start("test"));
  set_format(kSampleRate, channels);
  start_segment(0);
}

Rig::~Rig() { gst_element_set_state(get(), GST_STATE_NULL); }

void Rig::set_format(int rate, int channels) {
  rate_ = rate;
  channels_ = channels;
  const auto caps =
      own(gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, "F32LE", "layout", G_TYPE_STRING,
                              "interleaved", "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT, channels,
                              "channel-mask", GST_TYPE_BITMASK, guint64{0}, nullptr));
  send(gst_event_new_caps(caps.get()));
}

void Rig::start_segment(double start, double rate) const {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = segment.time = segment.position = ns(start);
  segment.rate = rate;
  if (rate < 0) segment.stop = ns(start + 100);
  send(gst_event_new_segment(&segment));
}

void Rig::flush(double start) const {
  // A seek holds this lock too. GstBin misses a flush that comes in the middle of its state change.
  GST_STATE_LOCK(get());
  send(gst_event_new_flush_start());
  send(gst_event_new_flush_stop(TRUE));
  GST_STATE_UNLOCK(get());
  start_segment(start);
}

GstFlowReturn Rig::push(std::span<const float> samples, GstClockTime time, guint flags) const {
  GstBuffer* buffer = gst_buffer_new_memdup(samples.data(), samples.size_bytes());
  buffer->pts = time;
  GST_BUFFER_FLAG_SET(buffer, flags);
  return gst_pad_push(pad_.get(), buffer);
}

void Rig::play(const std::vector<float>& audio, const std::function<GstClockTime(double)>& stamp) const {
  const std::size_t size = static_cast<std::size_t>(rate_ / 50) * channels_;
  for (std::size_t i = 0; i < audio.size(); i += size) {
    push(std::span(audio).subspan(i, std::min(size, audio.size() - i)),
         stamp(static_cast<double>(i) / channels_ / rate_));
  }
}

void Rig::play_at(double start, const std::vector<float>& audio) const {
  play(audio, [=](double time) { return ns(start + time); });
}

std::vector<Heard> Rig::finish() {
  send(gst_event_new_eos());
  EXPECT_EQ(wait_for_end(), "");
  return events();
}

Owned<GstStructure> Rig::stats() const {
  GstStructure* stats = nullptr;
  g_object_get(child("sed").get(), "stats", &stats, nullptr);
  return own(stats);
}

}  // namespace sed::test
