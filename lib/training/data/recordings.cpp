#include "training/data/recordings.h"

#include <algorithm>
#include <numeric>

#include "common/fail.h"
#include "sed/names.h"
#include "training/random.h"

namespace sed::training {

Recordings::Recordings(const std::vector<Recording>& recordings, const std::vector<std::string>& labels) {
  for (const Recording& recording : recordings) {
    File& file = files_.emplace_back(
        File{recording.path, audio_length(recording.path), metrics::ClipEvents(labels.size())});
    for (const auto& [label, spans] : recording.annotation) {
      if (spans.back().onset > to_seconds(file.length)) {
        fail("\"{}\" lasts {} s, but has an event at {} s.", file.path.native(), to_seconds(file.length),
             spans.back().onset);
      }
      metrics::Spans& events = file.events[index_of_label(label, labels)];
      events.append_range(spans);  // it may be spelt in several ways
      events = metrics::merged(events);
    }
  }
}

std::int64_t Recordings::size(Samples length) const {
  return std::transform_reduce(files_.begin(), files_.end(), std::int64_t{0}, std::plus(),
                               [&](const File& file) { return file.examples(length); });
}

Example Recordings::example(std::uint64_t seed, std::int64_t index, Samples length) const {
  // Shuffled afresh each time, which costs less than reading the file and leaves nothing to share or to save.
  std::vector<const File*> order;
  for (const File& file : files_) order.insert(order.end(), file.examples(length), &file);
  std::ranges::shuffle(order, Random(seed, "order", index / std::ssize(order)).engine());
  const File& file = *order[index % std::ssize(order)];

  const Samples begin = Random(seed, "crop", index).below(std::max<Samples>(0, file.length - length) + 1);
  Example example{.audio = read_audio(file.path, begin, length),
                  .unsure = metrics::ClipEvents(file.events.size())};
  example.audio.resize(length);
  const double end = to_seconds(std::min(length, file.length));
  for (const metrics::Spans& spans : file.events) {
    metrics::Spans& events = example.events.emplace_back();
    for (const metrics::Span& span : spans) {
      const metrics::Span event{std::max(0.0, span.onset - to_seconds(begin)),
                                std::min(end, span.offset - to_seconds(begin))};
      if (event.length() > 0) events.push_back(event);
    }
  }
  return example;
}

}  // namespace sed::training
