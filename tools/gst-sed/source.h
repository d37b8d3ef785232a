#pragma once

#include <gst/gst.h>

#include <memory>

#include "gst-sed/input.h"

namespace sed::tools {

/// What delivers an input's audio, for one connection. It adds one element to the detector's pipeline and
/// links it, and must outlive that element's streaming.
class Source {
 public:
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  GstElement* element() const { return element_; }
  /// One of its errors, as a sentence that holds no secret.
  virtual std::string explain(const GError& error) const { return error.message; }
  /// What the user should know, once it plays.
  virtual std::vector<std::string> notes() const { return {}; }
  /// Whether what a server sends has an end, once it plays.
  virtual bool is_recording() const { return false; }

 protected:
  Source(GstElement* element, GstElement* detector) : element_(element) {
    gst_bin_add(GST_BIN(GST_ELEMENT_PARENT(detector)), element);
  }

 private:
  GstElement* element_;
};

/// For any input but a file or a log.
std::unique_ptr<Source> make_source(const Input& input, GstElement* detector);

/// What the demo plays, and when.
std::string demo_programme();

}  // namespace sed::tools
