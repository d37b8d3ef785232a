#pragma once

#include "training/mixing/mix_settings.h"

namespace sed::training {

/// A piece of a clip, cut, bent and put at a random place in a scene. Its sounding frames have a level of 1.
struct PlacedSound {
  Audio audio;
  Samples begin = 0;
  /// When it sounds, in the scene's time.
  metrics::Spans events;
  /// These also hold the times at which only the recording's noise is loud enough.
  metrics::Spans possible;
};

/// Nothing if the clip is silent or falls outside the scene.
std::optional<PlacedSound> place_sound(std::span<const float> clip, const MixSettings::Class& kind,
                                       double speed, Samples scene_length, Random& random);

}  // namespace sed::training
