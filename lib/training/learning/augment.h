#pragma once

#include "training/learning/batches.h"

namespace sed::training {

/// Blends each clip with another of the same set, and their labels alike, by a weight from Beta(0.5, 0.5).
Clips mix_up(const Clips& clips, Random& random);

/// SpecAugment: hides in each clip up to a tenth of the time and a fifth of the bands.
Spectrograms mask(const Spectrograms& spectrograms, Random& random);

/// The same stretch of every clip.
Spectrograms crop(const Spectrograms& spectrograms, Samples begin, Samples length);

}  // namespace sed::training
