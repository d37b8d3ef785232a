#pragma once

// The caps and the buffers that pass between the elements.

#include "glue/values.h"
#include "sed/scores.h"
#include "stream/time.h"

namespace sed::gst {

inline constexpr const char* kMelType = "application/x-sed-mel";
inline constexpr const char* kScoresType = "application/x-sed-scores";

/// A buffer holds each front end's frames in turn. Its offsets are the samples that they cover, counted from
/// 0 in each stream.
struct MelFormat {
  FrontEnds front_ends;
  Samples block = 0;

  static MelFormat from_caps(const GstCaps* caps);
  Owned<GstCaps> to_caps() const;
  /// Whether it has all those front ends.
  bool covers(const FrontEnds& others) const;
  /// Makes it serve whoever needs `other`, too.
  void include(const MelFormat& other);

  static Owned<GstBuffer> pack(const Features& features);
  Features unpack(GstBuffer* buffer) const;
};

/// A buffer holds whole rows. Its offsets count them from 0 in each stream, and its time is that of the first
/// row's frame before the classes' delays.
struct ScoreFormat {
  ScoreLayout layout;
  /// The longest time between two buffers of a stream that is running.
  Samples interval = 0;

  static ScoreFormat from_caps(const GstCaps* caps);
  Owned<GstCaps> to_caps() const;

  Owned<GstBuffer> pack(const Scores& rows, guint64 first_row, GstClockTime time,
                        std::span<const float> levels) const;
  /// Throws unless the values are whole rows.
  void check(std::span<const float> values) const;
};

/// The custom meta in which both kinds of buffer carry the stream's next Features::levels.
inline constexpr const char* kLevelsMeta = "SedLevelsMeta";
/// They live as long as the buffer.
std::span<const float> levels_of(GstBuffer* buffer);

}  // namespace sed::gst
