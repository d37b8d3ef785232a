#pragma once

#include <atomic>

#include "glue/element.h"
#include "stream/queries.h"

namespace sed::gst {

/// An element with one sink pad and one source pad, whose output has another format than its input.
class Filter {
 public:
  /// `advice` says what must come before it.
  Filter(GstElement* element, const char* advice);
  Filter(const Filter&) = delete;
  Filter& operator=(const Filter&) = delete;
  virtual ~Filter() = default;

 protected:
  virtual GstFlowReturn chain(Owned<GstBuffer> buffer) = 0;
  virtual bool sink_event(Owned<GstEvent> event) = 0;
  virtual bool source_event(Owned<GstEvent> event) {
    return gst_pad_push_event(sink_pad_, event.release()) != 0;
  }
  /// Sees each query from upstream, and returns whether it goes on downstream.
  virtual bool inspect(GstQuery* /*query*/) const { return true; }
  virtual void add_to(Report& /*report*/) const {}

  bool forward(Owned<GstEvent> event) { return gst_pad_push_event(source_pad_, event.release()) != 0; }
  /// Whether this caps event repeats the sink pad's caps.
  bool repeats_caps(GstEvent* event) const;

  GstElement* element_;
  GstPad* sink_pad_;
  GstPad* source_pad_;
  /// What the element adds to a latency query.
  std::atomic<Samples> latency_ = 0;

 private:
  bool sink_query(GstQuery* query);
  bool source_query(GstQuery* query);
};

}  // namespace sed::gst
