#pragma once

#include "gst-sed/file_source.h"
#include "sed/ensemble.h"
#include "stream/messages.h"

namespace sed::tools {

/// A source and sedbin, whose messages the main loop hands on. Making and starting one costs more than
/// hearing a short file, so one that has played its files to the end can go on with others.
class Pipeline {
 public:
  using Handler = std::function<void(GstMessage*)>;

  /// For inputs with the settings of this one.
  Pipeline(const Input& input, const std::shared_ptr<Engine>& engine, Samples status_interval);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// Whether it could go on with that input.
  bool suits(const Input& input, const Engine& engine) const;
  /// Forgets the handler, the taps and the ids of earlier inputs.
  void hand_over(Handler handler);

  /// Returns false if it does not start, and then the bus may hold an error.
  bool play(std::span<const Input> inputs);
  /// In READY the detector keeps its model, whatever has become of the files, and its ids keep rising.
  void stop();
  /// A message that the main loop has not handed on yet.
  gst::Owned<GstMessage> pop(GstMessageType types = GST_MESSAGE_ANY) const;
  /// An event's id, counted from hand_over().
  std::uint64_t own_id(std::uint64_t id);

  GstElement* element() const { return pipeline_.get(); }
  GstElement* detector() const { return detector_; }
  /// Null while it is not connected.
  const Source* source() const { return source_.get(); }
  /// The source, if it plays files.
  const FileSource* files() const { return files_; }

 private:
  void configure(const Engine& engine, Samples status_interval) const;

  const Input& settings_;
  std::weak_ptr<Engine> engine_;  // that it was made for
  Handler handler_;
  std::uint64_t ids_before_ = 0, last_id_ = 0;

  std::unique_ptr<Source> source_;
  FileSource* files_ = nullptr;
  gst::Owned<GstElement> pipeline_;
  gst::Owned<GstBus> bus_;
  GstElement* detector_;
};

}  // namespace sed::tools
