#include "consumers/clip_cutter.h"

#include <numeric>
#include <ranges>

#include "glue/errors.h"
#include "glue/log.h"

#define GST_CAT_DEFAULT sed_bin_debug

namespace sed::gst {
namespace {

constexpr int kMostChannels = 8;  // FLAC's
constexpr int kPartSeconds = 300;
// Under a longer hold or min-duration, the audio waits no longer to learn whether it is in an event.
constexpr GstClockTime kLongestWait = 60 * GST_SECOND;
// Only an analysis that is stuck lets the tape grow to this.
constexpr GstClockTime kLongestTape = 200 * GST_SECOND;
// Pieces further apart than this have a break between them. Holes have been filled by then.
constexpr GstClockTimeDiff kBreak = 200 * GST_MSECOND;
constexpr std::chrono::seconds kPatience(10);

ClipFormat clip_format(const GstAudioInfo& input) {
  return {.rate = input.rate,
          .channels = input.channels > kMostChannels ? 1 : input.channels,
          .bits = GST_AUDIO_INFO_DEPTH(&input) > 16 ? 24 : 16};
}

/// Interleaved, in the clip's channels and bits.
std::vector<std::int32_t> convert(GstAudioConverter* converter, const GstAudioInfo& input,
                                  GstBuffer* buffer) {
  GstAudioBuffer audio;
  if (gst_audio_buffer_map(&audio, &input, buffer, GST_MAP_READ) == 0) return {};
  const gsize frames = audio.n_samples;
  std::vector<std::int32_t> samples(frames * input.channels);
  gpointer out = samples.data();
  if (!GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP))
    gst_audio_converter_samples(converter, GST_AUDIO_CONVERTER_FLAG_NONE, audio.planes, frames, &out, frames);
  gst_audio_buffer_unmap(&audio);

  const ClipFormat format = clip_format(input);
  if (format.channels != input.channels) {
    for (gsize i = 0; i < frames; ++i) {
      const std::span frame = std::span(samples).subspan(i * input.channels, input.channels);
      samples[i] = static_cast<std::int32_t>(std::accumulate(frame.begin(), frame.end(), std::int64_t{0}) /
                                             input.channels);
    }
    samples.resize(frames);
  }
  for (std::int32_t& sample : samples) sample >>= 32 - format.bits;
  return samples;
}

}  // namespace

ClipCutter::ClipCutter(GstElement* bin, Settings settings)
    : bin_(bin), settings_(std::move(settings)), writer_(settings_.folder) {}

void ClipCutter::hear(GstEvent* event) {
  clock_.follow(event);
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return;
  GstAudioInfo input = clock_.format();
  GstAudioInfo output;
  converter_.reset();
  if (input.bpf == 0) return;
  gst_audio_info_set_format(&output, GST_AUDIO_FORMAT_S32, input.rate, input.channels, input.position);
  output.flags = input.flags;
  converter_.reset(gst_audio_converter_new(GST_AUDIO_CONVERTER_FLAG_NONE, &input, &output, nullptr));
}

void ClipCutter::hear(GstBuffer* buffer) {
  const InputClock::Span span = clock_.place(buffer);
  if (!span.analysed || !converter_) return;
  Piece piece{span, clip_format(clock_.format()), convert(converter_.get(), clock_.format(), buffer)};
  piece.samples.insert(piece.samples.begin(), span.hole * piece.format.channels, 0);
  const std::scoped_lock lock(mutex_);
  for (; !tape_.pieces.empty() && taped_ - tape_.pieces.front().span.length() > kLongestTape;
       tape_.pieces.pop_front())
    taped_ -= tape_.pieces.front().span.length();
  tape_.pieces.push_back(std::move(piece));
  taped_ += span.length();
}

void ClipCutter::follow(const Findings& findings) {
  if (findings.begins) live_ = findings.live;
  for (const TimedEvent& edge : findings.edges) {
    if (edge.recordable)
      (covered_.contains(edge.event.id) ? covered_ : waiting_).insert_or_assign(edge.event.id, edge);
  }
  std::vector<Piece> due;
  {
    const std::scoped_lock lock(mutex_);
    const GstClockTime overdue = std::max(findings.announced, kLongestWait) - kLongestWait;
    tape_.play(findings, std::max(findings.decided, overdue), [&](Piece& piece) {
      taped_ -= piece.span.length();
      due.push_back(std::move(piece));
    });
  }
  for (const Piece& piece : due) take(piece);
  if (!findings.ends) return;
  if (findings.last || findings.ends == Reason::stalled) close();
  if (findings.last) recent_.clear();
  if (!std::exchange(waiting_, {}).empty())
    post_warning(bin_, GST_RESOURCE_ERROR_WRITE,
                 "An event has no clip, since its audio was no longer at hand.");
}

void ClipCutter::take(const Piece& piece) {
  const GstClockTime start = piece.span.start - GST_FRAMES_TO_CLOCK_TIME(piece.span.hole, piece.format.rate);
  if (piece.format != format_ || std::abs(GST_CLOCK_DIFF(end_time_, start)) > kBreak) {
    close();
    recent_.clear();
    format_ = piece.format;
  }
  recent_.append_range(piece.samples);
  end_ += std::ssize(piece.samples) / format_.channels;
  end_time_ = piece.span.end;

  const auto start_of = [](const auto& entry) { return entry.second.start.timestamp; };
  while (!waiting_.empty()) {
    const auto first = std::ranges::min_element(waiting_, {}, start_of);
    if (start_of(*first) >= end_time_) break;
    advance(position_of(start_of(*first)));
    if (!clip_) open(first->second);
    clip_->record.ids.push_back(first->first);
    covered_.insert(waiting_.extract(first));
  }
  advance(end_);

  const std::int64_t wanted = GST_CLOCK_TIME_TO_FRAMES(settings_.before + kBreak, format_.rate);
  const std::int64_t kept = std::max(wanted, clip_ ? end_ - clip_->written : 0) * format_.channels;
  if (std::ssize(recent_) > kept) recent_.erase(recent_.begin(), recent_.end() - kept);
}

std::int64_t ClipCutter::position_of(GstClockTime timestamp) const {
  const double seconds = static_cast<double>(GST_CLOCK_DIFF(end_time_, timestamp)) / GST_SECOND;
  return end_ + std::llround(seconds * format_.rate);
}

std::int64_t ClipCutter::end_of(const TimedEvent& timed) const {
  return timed.end ? position_of(timed.end->timestamp + settings_.after) : INT64_MAX;
}

void ClipCutter::open(const TimedEvent& first) {
  const Event& event = first.event;
  const std::int64_t onset = position_of(first.start.timestamp);
  const std::int64_t before = GST_CLOCK_TIME_TO_FRAMES(settings_.before, format_.rate);
  const std::int64_t begin = std::max(onset - before, end_ - std::ssize(recent_) / format_.channels);
  const Samples lead = (onset - begin) * kSampleRate / format_.rate;
  clip_ =
      Clip{.name = clip_name(event, settings_.timezone),
           .record = {.stream = event.stream,
                      .onset = std::max<Samples>(0, event.onset - lead),
                      .began = event.began.transform([&](UtcTime time) { return time - to_duration(lead); })},
           .begin = begin,
           .written = begin};
  GST_DEBUG_OBJECT(bin_, "beginning the clip %s", clip_->name.c_str());
  writer_.open(clip_->name, format_);
}

void ClipCutter::advance(std::int64_t position) {
  if (!clip_) return;
  const auto ends = covered_ | std::views::values |
                    std::views::transform([&](const TimedEvent& timed) { return end_of(timed); });
  const std::int64_t last = std::ranges::max(ends);
  const std::int64_t until = std::min(position, last);
  for (std::int64_t cut = 0; (cut = clip_->begin + std::int64_t{kPartSeconds} * format_.rate) < until;) {
    write_until(cut);
    close_file();
    std::erase_if(covered_, [&](const auto& entry) { return end_of(entry.second) <= cut; });
    clip_->record.ids = covered_ | std::views::keys | std::ranges::to<std::vector>();
    clip_->record.onset = clip_->record.offset;
    if (clip_->record.began) *clip_->record.began += std::chrono::seconds(kPartSeconds);
    clip_->begin = cut;
    writer_.open(clip_->name + "_part" + std::to_string(++clip_->part), format_);
  }
  // A second at a time spares the worker many wake-ups.
  if (last <= position || until - clip_->written >= format_.rate) write_until(until);
  if (last > position) return;
  close_file();
  clip_.reset();
  covered_.clear();
}

void ClipCutter::write_until(std::int64_t position) {
  if (position <= clip_->written) return;
  const auto at = [&](std::int64_t frame) { return recent_.end() - (end_ - frame) * format_.channels; };
  writer_.write({at(clip_->written), at(position)}, live_);
  clip_->written = position;
}

void ClipCutter::close_file() {
  clip_->record.offset = clip_->record.onset + (clip_->written - clip_->begin) * kSampleRate / format_.rate;
  writer_.close(clip_->record);
}

void ClipCutter::close() {
  if (!clip_) return;
  write_until(end_);
  close_file();
  clip_.reset();
  // An event that goes on after the break gets another clip.
  std::erase_if(covered_, [](const auto& entry) { return entry.second.end.has_value(); });
  waiting_.merge(covered_);
}

std::vector<ClipRecord> ClipCutter::collect() {
  ClipWriter::Outcome outcome = writer_.collect();
  for (const std::string& sentence : outcome.warnings) post_warning(bin_, GST_RESOURCE_ERROR_WRITE, sentence);
  return std::move(outcome.clips);
}

void ClipCutter::finish() {
  if (writer_.worker().finish(kPatience) == 0) return;
  post_warning(bin_, GST_RESOURCE_ERROR_BUSY,
               "The last clips were not written, since \"" + settings_.folder + "\" was blocked.");
}

}  // namespace sed::gst
