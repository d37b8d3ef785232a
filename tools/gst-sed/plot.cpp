#include "gst-sed/plot.h"

#include <png.h>

#include <algorithm>
#include <format>
#include <numeric>

#include "common/files.h"
#include "common/svg.h"
#include "shared/status_line.h"

namespace sed::tools {
namespace {

constexpr std::size_t kMostColumns = 2000;
constexpr std::size_t kMostLanes = 12;
constexpr double kLeft = 190, kWidth = 780, kTop = 30, kSpectrogramHeight = 150, kLaneHeight = 38,
                 kLaneGap = 8;

/// A round number of seconds that divides `length` into about ten.
double tick_interval(double length) {
  for (const double interval :
       {0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0}) {
    if (length / interval <= 12) return interval;
  }
  return std::ceil(length / 12 / 3600) * 3600;
}

}  // namespace

void Plot::Columns::add(double time, double frame, std::span<const float> values) {
  const auto raise = [](std::vector<float>& peak, std::span<const float> other) {
    if (peak.empty()) peak.assign(other.begin(), other.end());
    for (std::size_t i = 0; i < other.size(); ++i) peak[i] = std::max(peak[i], other[i]);
  };
  if (seconds == 0) seconds = frame;
  const double centre = time + frame / 2;
  for (; centre >= seconds * kMostColumns; seconds *= 2) {
    std::vector<std::vector<float>> halved((peaks.size() + 1) / 2);
    for (std::size_t i = 0; i < peaks.size(); ++i) raise(halved[i / 2], peaks[i]);
    peaks = std::move(halved);
  }
  const auto column = static_cast<std::size_t>(centre / seconds);
  peaks.resize(std::max(peaks.size(), column + 1));
  raise(peaks[column], values);
}

Plot::Plot(std::filesystem::path path, std::string title, std::vector<std::string> classes,
           GstElement* detector)
    : path_(std::move(path)),
      title_(std::move(title)),
      classes_(std::move(classes)),
      tap_(detector, [this](Samples time, auto scores) {
        scores_.add(to_seconds(time), to_seconds(tap_.layout().frame), scores);
      }) {
  tap(detector, "spectrogram",
      [this](GstSample* sample, Samples start) { watch_spectrogram(sample, start); });
}

void Plot::watch_spectrogram(GstSample* sample, Samples start) {
  GstBuffer* buffer = gst_sample_get_buffer(sample);
  if (buffer->offset == 0 || mel_.front_ends.empty())
    mel_ = gst::MelFormat::from_caps(gst_sample_get_caps(sample));
  const FrontEnd& front_end = *mel_.front_ends.front();
  const Features features = mel_.unpack(buffer);
  double time = to_seconds(start);
  for (std::span frames = features.frames.front(); !frames.empty();
       frames = frames.subspan(front_end.bands)) {
    spectrogram_.add(time, to_seconds(front_end.hop), frames.first(front_end.bands));
    time += to_seconds(front_end.hop);
  }
}

void Plot::add(const Event& event) {
  if (event.offset) events_.push_back(event);
}

/// In base 64. The darkest grey is the peak, and white is the quietest tenth.
std::string Plot::spectrogram_png() const {
  std::vector<float> all;
  for (const std::vector<float>& column : spectrogram_.peaks)
    all.insert(all.end(), column.begin(), column.end());
  std::ranges::sort(all);
  const auto above_silence = std::ranges::upper_bound(all, all.front());
  const float floor =
      above_silence == all.end() ? all.front() : above_silence[(all.end() - above_silence) / 10];
  const float range = std::max(all.back() - floor, 1e-3F);

  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(spectrogram_.peaks.size()),
                  .height = static_cast<png_uint_32>(mel_.front_ends.front()->bands),
                  .format = PNG_FORMAT_GRAY};
  std::vector<png_byte> pixels(std::size_t{image.width} * image.height, 255);
  for (std::size_t x = 0; x < image.width; ++x) {
    for (std::size_t band = 0; band < spectrogram_.peaks[x].size(); ++band) {
      const float shade = std::clamp((spectrogram_.peaks[x][band] - floor) / range, 0.0F, 1.0F);
      pixels[(image.height - 1 - band) * image.width + x] = static_cast<png_byte>(255 * (1 - shade * shade));
    }
  }
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<guchar> encoded(size);
  png_image_write_to_memory(&image, encoded.data(), &size, 0, pixels.data(), 0, nullptr);
  return gst::own(g_base64_encode(encoded.data(), size)).get();
}

std::vector<std::size_t> Plot::classes_to_show() const {
  constexpr float kWorthShowing = 0.1F;
  std::vector<float> peaks(tap_.layout().columns());
  for (const std::vector<float>& column : scores_.peaks) {
    for (std::size_t c = 0; c < column.size(); ++c) peaks[c] = std::max(peaks[c], column[c]);
  }
  std::vector<std::size_t> classes(peaks.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::stable_sort(classes, std::greater(), [&](std::size_t c) { return peaks[c]; });
  if (!classes_.empty()) {
    std::erase_if(classes, [&](std::size_t c) {
      return !std::ranges::contains(classes_, tap_.layout().classes.labels[c]);
    });
    return classes;
  }
  const std::size_t notable = std::ranges::count_if(peaks, [](float peak) { return peak > kWorthShowing; });
  classes.resize(std::min(classes.size(), std::clamp<std::size_t>(notable, 3, kMostLanes)));
  return classes;
}

void Plot::finish() const {
  const std::vector<std::size_t> classes = classes_to_show();
  const double length = std::max(0.1, spectrogram_.end());
  const auto x = [&](double time) { return kLeft + kWidth * std::min(1.0, time / length); };
  const double bottom =
      kTop + kSpectrogramHeight + (kLaneHeight + kLaneGap) * static_cast<double>(classes.size());

  Svg svg(kLeft + kWidth + 30, bottom + 30);
  svg.text({kLeft, kTop - 10}, gst::own(g_utf8_make_valid(title_.c_str(), -1)).get());
  if (!spectrogram_.peaks.empty()) svg.png({kLeft, kTop}, {kWidth, kSpectrogramHeight}, spectrogram_png());
  svg.text({kLeft - 8, kTop + kSpectrogramHeight / 2}, "Spectrogram, to 8 kHz", "end");
  for (double top = kTop + kSpectrogramHeight + kLaneGap; const std::size_t c : classes) {
    const std::string& label = tap_.layout().classes.labels[c];
    svg.box({kLeft, top}, {kWidth, kLaneHeight}, "#f4f4f4");
    svg.text({kLeft - 8, top + kLaneHeight / 2 + 4}, label, "end");
    for (const Event& event : events_) {
      const double left = x(to_seconds(event.onset));
      const double width = std::max(1.0, x(to_seconds(*event.offset)) - left);
      if (event.label == label) svg.box({left, top}, {width, kLaneHeight}, Svg::colour(c), 0.25);
    }
    std::vector<Svg::Point> points;
    for (double time = scores_.seconds / 2; const std::vector<float>& column : scores_.peaks) {
      points.push_back({x(time), top + kLaneHeight * (1 - (column.empty() ? 0 : column[c]))});
      time += scores_.seconds;
    }
    svg.line(points, Svg::colour(c), 1.5);
    top += kLaneHeight + kLaneGap;
  }
  const double interval = tick_interval(length);
  for (int i = 0; i * interval <= length; ++i) {
    svg.line({{x(i * interval), bottom}, {x(i * interval), bottom + 5}}, "black");
    svg.text({x(i * interval), bottom + 18},
             length > 120 ? clock_time(i * interval) : std::format("{:g} s", i * interval), "middle");
  }
  replace_file(std::filesystem::weakly_canonical(path_), svg.finish());
}

}  // namespace sed::tools
