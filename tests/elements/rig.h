#pragma once

#include <gst/gst.h>

#include <atomic>
#include <mutex>

#include "glue/errors.h"
#include "stream/formats.h"
#include "support/files.h"
#include "support/models.h"
#include "support/seeded.h"

namespace sed::test {

using gst::own;
using gst::Owned;

inline GstClockTime ns(double seconds) { return std::llround(seconds * GST_SECOND); }

/// A bus message of ours, with times in seconds.
struct Heard {
  std::string name, label, reason, state;
  guint64 id = 0;
  double start = 0, end = 0;  // stream time
  std::shared_ptr<GstStructure> fields;

  double seconds(const char* field) const;
};
void PrintTo(const Heard& heard, std::ostream* stream);

MATCHER_P4(IsEvent, label, start, end, reason, "") {
  return arg.label == label && std::abs(arg.start - start) < kToneTolerance &&
         std::abs(arg.end - end) < kToneTolerance && arg.reason == reason;
}

/// A pipeline, and all that it has posted. "MODEL" in its description stands for the tone model.
class Pipeline {
 public:
  explicit Pipeline(std::string description);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  GstElement* get() const { return pipeline_.get(); }
  Owned<GstElement> child(const char* name) const;
  /// Waits for the state. Returns whether it got there.
  bool set_state(GstState state) const;
  /// Plays until EOS or an error. Returns the error; empty if there is none.
  std::string play_to_end();
  std::string wait_for_end();
  /// Waits until there are so many messages with this name.
  bool wait_for(const std::string& name, std::size_t count = 1) const;

  std::vector<Heard> heard(const std::string& name) const;
  /// The offsets, having checked that each onset has exactly one, and that times are in order.
  std::vector<Heard> events() const;
  std::vector<std::string> warnings() const;
  /// Whether the first error has this domain and code.
  bool failed_with(gst::ErrorCode code) const;

 private:
  void record(GstMessage* message);

  Owned<GstElement> pipeline_;
  mutable std::mutex mutex_;  // guards all below
  std::vector<Heard> heard_;
  std::vector<std::string> warnings_;
  std::optional<std::string> end_;
  Owned<GError> error_;
};

/// A sedbin named "sed" on the tone model, fed by hand from the test's thread.
class Rig : public Pipeline {
 public:
  explicit Rig(const std::string& properties = "", bool live = false, int channels = 1);
  ~Rig();

  void send(GstEvent* event) const { gst_pad_push_event(pad_.get(), event); }
  void set_format(int rate, int channels = 1);
  void start_segment(double start, double rate = 1) const;
  void flush(double start = 0) const;
  GstFlowReturn push(std::span<const float> samples, GstClockTime time, guint flags = 0) const;
  /// In buffers of 20 ms. `stamp` turns seconds of audio into a timestamp.
  void play(const std::vector<float>& audio, const std::function<GstClockTime(double)>& stamp = ns) const;
  void play_at(double start, const std::vector<float>& audio) const;
  /// Sends EOS and waits for it.
  std::vector<Heard> finish();

  template <typename T>
  void set(const char* property, const T& value) const {
    gst::set_property(child("sed").get(), property, value);
  }
  Owned<GstStructure> stats() const;

  /// What it answers to a latency query.
  std::atomic<bool> live;

 private:
  Owned<GstPad> pad_;
  int rate_ = kSampleRate, channels_ = 1;
};

}  // namespace sed::test
