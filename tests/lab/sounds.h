#pragma once

#include "support/seeded.h"
#include "support/shell.h"
#include "training/data/audio_file.h"

namespace sed::test {

/// A folder with clips of two classes of tone, and of noise, in `clips/`.
class WithClips : public testing::Test {
 protected:
  WithClips() {
    for (int i = 0; i < 10; ++i) {
      const std::string name = "/" + std::to_string(i) + ".wav";
      training::write_wav(scratch_ / ("clips/Hum" + name), tones(1, {{kLow + 10 * i, 0.2, 0.8}}));
      training::write_wav(scratch_ / ("clips/Whistle" + name), tones(1, {{3000.0 + 50 * i, 0.1, 0.6}}));
      training::write_wav(scratch_ / ("clips/_other" + name), noise(name, 5000));
    }
  }

  Outcome sedlab(const std::string& arguments) const { return run("sedlab " + arguments, scratch_.path()); }

  Scratch scratch_;
};

/// The first lines of a recipe whose steps take milliseconds. Members follow.
inline constexpr const char* kTinyRecipe = R"(median = 0.12
batch = { seconds = 2, strong = 4, weak = 2, unlabelled = 2, held_out = 8 }
training = { epochs = 2, epoch_steps = 3, warm_up = 1 }
)";

inline std::string tiny_member(const std::string& name, const std::string& keys = "") {
  return "[[members]]\nname = \"" + name + "\"\narchitecture = \"stream-crnn\"\n" + keys +
         "\noptions = { channels = [8, 8, 8, 16], residuals = [0, 0, 0, 0], width = 32, dilations = [1], gru "
         "= 16 }\n";
}

}  // namespace sed::test
