#pragma once

#include "common/table.h"
#include "nets/builder.h"

namespace sed::nets {

using Architecture = void(Builder& net, const Table& options);

Architecture* architecture_named(const std::string& name);

Architecture cdur, cdur_mr, crnn, crnn_small, efficientnet_b0, mobilenet_v2, passt, rcrnn, rcrnn_passt,
    stream_crnn, vit_gru, whisper_gru, yamnet, yamnet_gru;

// Parts that several architectures share.

/// The limits of sizes that options may ask for.
inline constexpr Range<int> kChannels{1, 4096};
inline constexpr Range<int> kGruSize{16, 1024};

/// The DCASE baseline's GLU, (Wx + b) * sigmoid(x), which keeps the number of channels.
void gated_linear_unit(Builder& net, const std::string& name);
/// ViT-Tiny on 16x16 patches of F64 that lie `stride` apart, with its tensors named as in timm.
void vit_tiny(Builder& net, int stride, bool patchout);

}  // namespace sed::nets
