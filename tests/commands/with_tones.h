#pragma once

#include <format>

#include "support/models.h"
#include "support/seeded.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {

MATCHER_P3(IsOffset, stream, onset, offset, "") {
  return arg["type"] == "offset" && arg["stream"] == stream &&
         std::abs(arg["onset"].template get<double>() - onset) < kToneTolerance + 0.03 &&
         std::abs(arg["offset"].template get<double>() - offset) < kToneTolerance + 0.03;
}

/// The JSON lines of one type.
inline std::vector<Json> lines_of_type(const std::string& text, const std::string& type) {
  std::vector<Json> lines = Outcome{.out = text}.json_lines();
  std::erase_if(lines, [&](const Json& line) { return line.value("type", "") != type; });
  return lines;
}

/// A folder with a.wav, in which a low tone sounds from 1 s to 2 s.
class WithTones : public testing::Test {
 protected:
  WithTones() { record("a.wav", 3, {{kLow, 1, 2}}); }

  void record(const std::string& name, double seconds, const std::vector<Tone>& sounds) const {
    training::write_wav(scratch_ / name, tones(seconds, sounds));
  }
  std::string read(const std::string& name) const { return read_file(scratch_ / name); }
  Outcome shell(const std::string& command) const { return run(command, scratch_.path()); }
  /// With the model of tones.
  Process start(const std::string& arguments) const {
    return {std::format("exec gst-sed --model {} {}", tone_model(), arguments), scratch_.path()};
  }
  Outcome gst_sed(const std::string& arguments) const { return start(arguments).finish(); }

  Scratch scratch_;
};

}  // namespace sed::test
