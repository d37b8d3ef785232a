#include "gst-sed/score_tap.h"

#include "glue/errors.h"
#include "stream/messages.h"

namespace sed::tools {

void tap(GstElement* detector, const char* signal, std::function<void(GstSample*, Samples)> watch) {
  using Watch = decltype(watch);
  const auto on_sample = +[](GstElement* detector, GstSample* sample, Watch* watch) {
    const gst::Moment start(gst_sample_get_buffer(sample)->pts, *gst_sample_get_segment(sample));
    const auto call = [&] { return (*watch)(sample, gst::to_sample_count(start.stream_time)), true; };
    if (*watch && !gst::guarded(detector, false, call)) *watch = nullptr;
  };
  g_signal_connect_data(
      detector, signal, G_CALLBACK(on_sample), new Watch(std::move(watch)),
      [](gpointer data, GClosure* /*closure*/) { delete static_cast<Watch*>(data); }, G_CONNECT_DEFAULT);
}

void remove_taps(GstElement* detector) {
  while (const gulong id =
             g_signal_handler_find(detector, G_SIGNAL_MATCH_UNBLOCKED, 0, 0, nullptr, nullptr, nullptr))
    g_signal_handler_disconnect(detector, id);
}

ScoreTap::ScoreTap(GstElement* detector, Receiver receiver) {
  tap(detector, "scores", [this, receiver = std::move(receiver)](GstSample* sample, Samples time) {
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    if (buffer->offset == 0 || !frames_) {
      layout_ = gst::ScoreFormat::from_caps(gst_sample_get_caps(sample)).layout;
      frames_.emplace(layout_);
      start_ = time;
    }
    frames_->push(gst::MappedFloats(buffer).values(), [&](Samples position, std::span<const float> scores) {
      receiver(start_ + position, scores);
    });
  });
}

}  // namespace sed::tools
