#pragma once

#include "nets/weights.h"

namespace sed::training {

/// Fits a timm network for colour images to spectrograms: its first kernel is summed over the colours, and a
/// ViT's square table of positions becomes one for time and one for the bands.
nets::Tensors adapt_image_weights(nets::Tensors tensors, const nets::Tensors& wanted);

}  // namespace sed::training
