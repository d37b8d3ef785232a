#pragma once

// Owners of GLib and GStreamer references.

#include <gst/gst.h>

#include <memory>
#include <span>
#include <string>
#include <utility>

namespace sed::gst {

struct Release {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(GstUri* uri) const { gst_uri_unref(uri); }
  void operator()(GError* error) const { g_error_free(error); }
  void operator()(gchar* text) const { g_free(text); }
  template <typename Object>
  void operator()(Object* object) const {
    gst_object_unref(object);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

/// Takes over a reference.
template <typename T>
Owned<T> own(T* pointer) {
  return Owned<T>(pointer);
}

inline std::string text_of(const gchar* text) { return text != nullptr ? text : ""; }

/// gst-sed has the elements built in, and may be made to load the plugin too. Each copy then has its own
/// types.
inline std::string unused_type_name(std::string name) {
  while (g_type_from_name(name.c_str()) != 0) name += "+";
  return name;
}

/// Those of a caps event, which keeps them.
inline GstCaps* caps_of(GstEvent* event) {
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  return caps;
}

/// A buffer's content, readable as floats for as long as this lives.
class MappedFloats {
 public:
  explicit MappedFloats(GstBuffer* buffer)
      : buffer_(buffer), mapped_(gst_buffer_map(buffer, &map_, GST_MAP_READ) != 0) {}
  MappedFloats(const MappedFloats&) = delete;
  MappedFloats& operator=(const MappedFloats&) = delete;
  ~MappedFloats() {
    if (mapped_) gst_buffer_unmap(buffer_, &map_);
  }

  std::span<const float> values() const {
    return {reinterpret_cast<const float*>(map_.data), map_.size / sizeof(float)};
  }

 private:
  GstBuffer* buffer_;
  GstMapInfo map_ = GST_MAP_INFO_INIT;
  bool mapped_;
};

}  // namespace sed::gst
