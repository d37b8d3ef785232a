#pragma once

// Finds in a user's recording what is to be learnt from it.

#include "training/teaching/excerpt.h"

namespace sed::training {

/// What a recording says about a class.
enum class Role { sound, other, room };

struct Cut {
  /// Those of a sound have spans. There are none if the recording is silent.
  std::vector<Excerpt> excerpts;
  /// Sentences on what was taken, if that is not plain.
  std::vector<std::string> notes;
  /// It is what a label track marks beside the sound, so the file may serve as an example as well.
  bool is_rest = false;
};

/// The frames of 80 ms in which something stands out from the recording's own noise; or all that are not
/// faint, if it is a steady sound. Empty for silence.
metrics::Spans find_sounds(std::span<const float> audio);

/// Stretches that hold the spans, each short enough for an excerpt. Spans at most `apart` seconds apart share
/// one.
metrics::Spans ranges_over(const metrics::Spans& spans, double apart);

/// An Audacity label track beside the file says where to look.
Cut cut_recording(const std::filesystem::path& file, Role role, const std::string& label);

}  // namespace sed::training
