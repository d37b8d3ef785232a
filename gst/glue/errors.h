#pragma once

// The library's errors are sentences. Here they gain GStreamer's domain and code, and reach the bus.

#include <gst/gst.h>

#include <string>

#include "sed/error.h"

namespace sed::gst {

struct ErrorCode {
  GQuark domain;
  int code;

  ErrorCode(GstCoreError error) : domain(GST_CORE_ERROR), code(error) {}
  ErrorCode(GstLibraryError error) : domain(GST_LIBRARY_ERROR), code(error) {}
  ErrorCode(GstResourceError error) : domain(GST_RESOURCE_ERROR), code(error) {}
  ErrorCode(GstStreamError error) : domain(GST_STREAM_ERROR), code(error) {}
};

struct ElementError : Error {
  ElementError(ErrorCode code, const std::string& sentence) : Error(sentence), code(code) {}

  ErrorCode code;
};

/// Runs `action`, and gives `code` to an Error from it that has none.
decltype(auto) failing_as(ErrorCode code, const auto& action) {
  try {
    return action();
  } catch (const ElementError&) {
    throw;
  } catch (const Error& error) {
    throw ElementError(code, error.what());
  }
}

/// One without a code is LIBRARY/FAILED.
void post_error(GstElement* element, const std::exception& error);
void post_warning(GstElement* element, ErrorCode code, const std::string& sentence);

/// Runs `action`. If it throws, posts the error and returns `on_failure`.
template <typename Result, typename Action>
Result guarded(GstElement* element, Result on_failure, Action action) {
  try {
    return static_cast<Result>(action());
  } catch (const std::exception& error) {
    post_error(element, error);
    return on_failure;
  }
}

}  // namespace sed::gst
