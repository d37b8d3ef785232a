#pragma once

#include <gst/gst.h>

#include <mutex>
#include <string>
#include <vector>

namespace sed::audio {

/// Links the audio track that a player would choose from a decodebin or uridecodebin, and leaves pictures
/// undecoded. Without one, the decoder posts an error. It must outlive the decoder's streaming.
class TrackChooser {
 public:
  TrackChooser(GstElement* decoder, GstElement* next);

  /// An error of the decoder as a sentence for the user. A missing element is named with its package.
  std::string explain(const GError& error) const;
  /// About the tracks that are left out.
  std::vector<std::string> notes() const;

 private:
  void offer(GstPad* pad);
  void note_missing(const GstCaps* caps);
  void conclude(GstElement* decoder);

  GstElement* next_;
  mutable std::mutex mutex_;  // guards all below
  int tracks_ = 0, chosen_ = 0, preference_ = 0;
  bool concluded_ = false;
  std::string missing_;
};

/// Throws, naming its package, if the element is not installed.
GstElement* make_element(const char* factory, const char* package = "gstreamer1.0-plugins-base");

}  // namespace sed::audio
