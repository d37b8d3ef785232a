#include "gst-sed/score_file.h"

#include <array>
#include <charconv>

#include "events/formats.h"
#include "gst-sed/output_folder.h"

namespace sed::tools {
namespace {

constexpr std::size_t kWriteSize = 1 << 16;

}  // namespace

ScoreFile::ScoreFile(const Input& input, const std::vector<std::string>& labels)
    : input_(input), file_(input.scores_file), pending_("onset\toffset") {
  for (const std::string& label : labels) pending_ += "\t" + table_field(label);
  pending_ += '\n';
}

void ScoreFile::add(Samples time, Samples frame, std::span<const float> scores) {
  if (time > end_ + frame / 2)
    add_row(time, std::vector<float>(scores.size()));  // what was not heard scores 0
  add_row(time + frame > end_ + frame / 2 ? time + frame : end_ + frame, scores);
  if (pending_.size() > kWriteSize) file_.write(std::exchange(pending_, {}));
}

void ScoreFile::add_row(Samples offset, std::span<const float> scores) {
  std::format_to(std::back_inserter(pending_), "{:.3f}\t{:.3f}", to_seconds(end_), to_seconds(offset));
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
  claim(input_.scores_folder, input_.scores_file, input_);
}

}  // namespace sed::tools
