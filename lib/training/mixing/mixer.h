#pragma once

#include "training/data/clip_library.h"
#include "training/data/example.h"
#include "training/mixing/mix_settings.h"

namespace sed::training {

/// Mixes soundscapes with timed labels from isolated clips.
class Mixer final : public Source {
 public:
  Mixer(std::shared_ptr<const ClipLibrary> library, MixSettings settings);

  Example example(std::uint64_t seed, std::int64_t index, Samples length) const override;
  std::int64_t size(Samples /*length*/) const override { return 0; }

 private:
  std::shared_ptr<const ClipLibrary> library_;
  MixSettings settings_;
};

}  // namespace sed::training
