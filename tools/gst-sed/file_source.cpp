#include "gst-sed/file_source.h"

#include <algorithm>

#include "audio/track_chooser.h"
#include "common/fail.h"
#include "glue/errors.h"
#include "glue/handles.h"
#include "gst-sed/sequence.h"

namespace sed::tools {

using gst::own;

FileSource::FileSource(std::span<const Input> files, GstElement* detector)
    : Source(audio::make_element("appsrc"), detector), files_(files) {
  const auto on_need = +[](GstElement* source, guint /*size*/, FileSource* self) {
    gst::guarded(source, false, [&] { return self->feed(), true; });
  };
  // The detector takes a stream that has a length and can be seeked for a recording, and lets it wait for the
  // disk.
  const auto on_seek =
      +[](GstElement* /*source*/, guint64 time, gpointer /*data*/) -> gboolean { return time == 0; };
  g_object_set(element(), "format", GST_FORMAT_TIME, nullptr);
  gst_util_set_object_arg(G_OBJECT(element()), "stream-type", "seekable");
  g_signal_connect(element(), "seek-data", G_CALLBACK(on_seek), nullptr);
  g_signal_connect(element(), "need-data", G_CALLBACK(on_need), this);
  gst_element_link(element(), detector);
}

bool FileSource::go_on_with(std::span<const Input> files) {
  files_ = files;
  layout_ = {};
  position_ = pause_ = 0;
  parts_.clear();
  return gst_element_seek_simple(element(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0) != 0;
}

Samples FileSource::to_stream(std::int64_t frames) const {
  return frames == 0 ? 0 : static_cast<Samples>(gst_util_uint64_scale_int(frames, kSampleRate, layout_.rate));
}

void FileSource::feed() {
  GstFlowReturn ignored = GST_FLOW_OK;
  std::span<const float> piece;
  while (piece.empty()) {
    try {
      if (!reader_ && !open_next()) return g_signal_emit_by_name(element(), "end-of-stream", &ignored);
      piece = next_piece();
      if (piece.empty()) close_part(read_ > 0 ? "" : "It holds no audio.");
    } catch (const Error& error) {
      close_part(error.what());
    }
  }
  const auto buffer = own(gst_buffer_new_memdup(piece.data(), piece.size_bytes()));
  buffer->pts = gst_util_uint64_scale_int(position_, GST_SECOND, layout_.rate);
  position_ += std::ssize(piece) / layout_.channels;
  buffer->duration = gst_util_uint64_scale_int(position_, GST_SECOND, layout_.rate) - buffer->pts;
  g_signal_emit_by_name(element(), "push-buffer", buffer.get(), &ignored);
}

bool FileSource::open_next() {
  if (parts_.size() == files_.size()) return false;
  const Input& file = files_[parts_.size()];
  {
    const std::scoped_lock lock(mutex_);
    parts_.push_back({.begin = to_stream(position_)});
  }
  progress_ = 0;
  read_ = 0;
  reader_ = audio::Reader::open(file.address);
  if (layout_.rate == 0) {
    layout_ = reader_->layout;
    const auto caps = own(gst_caps_from_string(
        std::format("audio/x-raw,format=F32LE,layout=interleaved,rate={},channels={}{}", layout_.rate,
                    layout_.channels, layout_.channels > 2 ? ",channel-mask=(bitmask)0" : "")
            .c_str()));
    g_object_set(element(), "caps", caps.get(), nullptr);
  }
  if (reader_->layout != layout_) fail("It has changed since the start.");
  if (file.start) {
    const std::chrono::duration<double> pause =
        *file.start - *files_.front().start - to_duration(to_stream(position_));
    pause_ = pause > kClockSlack ? std::llround(pause.count() * layout_.rate) : 0;
  }
  g_object_set(element(), "duration",
               gst_util_uint64_scale_int(position_ + pause_ + reader_->frames + 1, GST_SECOND, layout_.rate),
               nullptr);
  const std::scoped_lock lock(mutex_);
  parts_.back().begin = to_stream(position_ + pause_);
  return true;
}

std::span<const float> FileSource::next_piece() {
  if (pause_ > 0) {
    const std::int64_t frames = std::min<std::int64_t>(pause_, layout_.rate);
    pause_ -= frames;
    silence_.resize(frames * layout_.channels);
    return silence_;
  }
  const std::span<const float> piece = reader_->read();
  read_ += std::ssize(piece) / layout_.channels;
  if (reader_->frames > 0)
    progress_ = std::min(1.0, static_cast<double>(read_) / static_cast<double>(reader_->frames));
  const std::scoped_lock lock(mutex_);
  parts_.back().length = to_stream(read_);
  if (parts_.back().notes.size() < reader_->notes.size()) parts_.back().notes = reader_->notes;
  return piece;
}

void FileSource::close_part(const std::string& problem) {
  reader_.reset();
  const std::scoped_lock lock(mutex_);
  parts_.back().problem = problem;
  parts_.back().is_whole = problem.empty();
}

std::size_t FileSource::parts() const {
  const std::scoped_lock lock(mutex_);
  return parts_.size();
}

FileSource::Part FileSource::part(std::size_t index) const {
  const std::scoped_lock lock(mutex_);
  return index < parts_.size() ? parts_[index] : Part();
}

std::size_t FileSource::part_at(Samples time) const {
  const std::scoped_lock lock(mutex_);
  return std::max<std::ptrdiff_t>(
      0, std::ranges::upper_bound(parts_, time, {}, &Part::begin) - parts_.begin() - 1);
}

}  // namespace sed::tools
