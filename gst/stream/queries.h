#pragma once

// What an element asks of those before and after it. Each `answer` ignores a query of another kind, and
// returns whether it was its own.

#include <functional>

#include "stream/formats.h"

namespace sed::gst {

/// Each of our elements upstream adds to it.
struct Report {
  double level = kSilentLevel;
  GstClockTime lag = 0, skipped = 0;
  /// The audio also goes on through sedbin's source pad, without waiting for the analysis.
  bool passed_on = false;

  static Report ask(GstPad* sink_pad);
  static bool answer(GstQuery* query, const std::function<void(Report&)>& add);
};

/// What serves all the ensembles downstream. Caps cannot ask this, since a tee intersects them.
MelFormat ask_needs(GstPad* source_pad);
bool answer_needs(GstQuery* query, const MelFormat& own);

/// Throws if an element downstream could not go on with scores of this format.
void ask_consent(GstPad* source_pad, const ScoreFormat& format);
/// `check` throws its objection.
bool answer_consent(GstQuery* query, const std::function<void(const Classes&)>& check);

/// Nothing while upstream cannot tell. Before the first buffer, a decoder may wrongly say no.
std::optional<bool> upstream_is_live(GstPad* sink_pad);
/// It has a length and can be seeked.
bool upstream_is_recording(GstPad* sink_pad);
bool upstream_is_http(GstPad* sink_pad);

}  // namespace sed::gst
