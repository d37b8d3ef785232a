#include "consumers/tape.h"

namespace sed::gst {

InputClock::InputClock() {
  gst_audio_info_init(&format_);
  gst_segment_init(&segment_, GST_FORMAT_TIME);
}

void InputClock::follow(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS && gst_audio_info_from_caps(&format_, caps_of(event)) == 0)
    gst_audio_info_init(&format_);
  if (GST_EVENT_TYPE(event) != GST_EVENT_SEGMENT) return;
  gst_event_copy_segment(event, &segment_);
  if (segment_.format != GST_FORMAT_TIME) gst_segment_init(&segment_, GST_FORMAT_TIME);
  timeline_ = Timeline(segment_.start);
}

InputClock::Span InputClock::place(GstBuffer* buffer) {
  if (format_.bpf == 0) return {.analysed = false};
  const GstAudioMeta* planes = gst_buffer_get_audio_meta(buffer);
  const gsize frames = planes != nullptr ? planes->samples : gst_buffer_get_size(buffer) / format_.bpf;
  const std::int64_t scaled = static_cast<std::int64_t>(frames) * kSampleRate + remainder_;
  const Samples length = scaled / format_.rate;
  remainder_ = scaled % format_.rate;

  Timeline::Step step = timeline_.meet(buffer->pts, length);
  if (step.restart) {
    timeline_ = timeline_.next();
    step = timeline_.meet(buffer->pts, length);
  }
  timeline_.advance(step.silence);
  Span span{.start = timeline_.end(), .hole = step.silence * format_.rate / kSampleRate};
  timeline_.advance(length);
  span.end = timeline_.end();
  span.analysed = frames > 0 && segment_.rate > 0 && segment_.applied_rate > 0 && span.end > segment_.start &&
                  span.start < segment_.stop;
  return span;
}

}  // namespace sed::gst
