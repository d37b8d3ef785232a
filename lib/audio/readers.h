#pragma once

// What Reader::open chooses from.

#include "audio/reader.h"

namespace sed::audio {

inline constexpr bool kHasGStreamer = SED_HAS_GSTREAMER;
inline constexpr std::int64_t kPieceFrames = 1 << 14;

/// Null if libsndfile does not know the format.
std::unique_ptr<Reader> open_with_sndfile(const std::filesystem::path& path);
/// Without a `layout`, the file's own.
std::unique_ptr<Reader> open_with_gstreamer(const std::filesystem::path& path, Layout layout = {});

}  // namespace sed::audio
