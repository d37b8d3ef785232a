#include "gst-sed/score_tap.h"

#include "glue/element.h"
#include "stream/messages.h"

namespace sed::tools {

using gst::own;

void tap(GstElement* detector, const char* child, std::function<void(GstBuffer*, GstEvent*)> watch) {
  using Watch = decltype(watch);
  const auto probe = [](GstPad* pad, GstPadProbeInfo* info, gpointer data) {
    const bool is_buffer = (info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0;
    return gst::guarded(GST_PAD_PARENT(pad), GST_PAD_PROBE_REMOVE, [&] {
      (*static_cast<Watch*>(data))(is_buffer ? GST_PAD_PROBE_INFO_BUFFER(info) : nullptr,
                                   is_buffer ? nullptr : GST_PAD_PROBE_INFO_EVENT(info));
      return GST_PAD_PROBE_OK;
    });
  };
  const auto pad =
      own(gst_element_get_static_pad(own(gst_bin_get_by_name(GST_BIN(detector), child)).get(), "src"));
  gst_pad_add_probe(
      pad.get(),
      static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM), probe,
      new Watch(std::move(watch)), [](gpointer data) { delete static_cast<Watch*>(data); });
}

ScoreTap::ScoreTap(GstElement* detector, Receiver receiver) : receiver_(std::move(receiver)) {
  tap(detector, "filter", [this](GstBuffer* buffer, GstEvent* event) { watch(buffer, event); });
}

void ScoreTap::watch(GstBuffer* buffer, GstEvent* event) {
  if (event != nullptr) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) gst_event_copy_segment(event, &segment_);
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) format_ = gst::ScoreFormat::from_caps(gst::caps_of(event));
    return;
  }
  if (buffer->offset == 0) {
    frames_.emplace(format_.layout);
    start_ = static_cast<double>(gst::Moment(buffer->pts, segment_).stream_time) / GST_SECOND;
  }
  frames_->push(gst::MappedFloats(buffer).values(), [&](Samples position, std::span<const float> scores) {
    receiver_(start_ + to_seconds(position), scores);
  });
}

}  // namespace sed::tools
