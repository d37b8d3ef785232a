#include "gst-sed/score_file.h"

#include <array>
#include <charconv>

#include "events/formats.h"

namespace sed::tools {
namespace {

constexpr std::size_t kWriteSize = 1 << 16;

}  // namespace

ScoreFile::ScoreFile(const std::filesystem::path& path, GstElement* detector,
                     const std::vector<std::string>& labels)
    : file_(path),
      pending_("onset\toffset"),
      tap_(detector, [this](double time, auto scores) { add(time, scores); }) {
  for (const std::string& label : labels) pending_ += "\t" + table_field(label);
  pending_ += '\n';
}

void ScoreFile::add(double time, std::span<const float> scores) {
  const double frame = to_seconds(tap_.layout().frame);
  if (time > end_ + frame / 2)
    add_row(time, std::vector<float>(scores.size()));  // what was not heard scores 0
  add_row(time + frame > end_ + frame / 2 ? time + frame : end_ + frame, scores);
  if (pending_.size() > kWriteSize) file_.write(std::exchange(pending_, {}));
}

void ScoreFile::add_row(double offset, std::span<const float> scores) {
  std::format_to(std::back_inserter(pending_), "{:.3f}\t{:.3f}", end_, offset);
  end_ = offset;
  for (const float score : scores) {
    // Whole numbers print several times faster: 0.25 is written as 10250000, and then becomes "0.250000".
    std::array<char, 9> text{'\t'};
    std::to_chars(&text[1], text.end(), 10'000'000 + std::lrint(score * 1e6F));
    text[1] = std::exchange(text[2], '.');
    pending_.append(text.data(), text.size());
  }
  pending_ += '\n';
}

void ScoreFile::finish() {
  file_.write(pending_);
  file_.commit();
}

}  // namespace sed::tools
