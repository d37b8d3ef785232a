#pragma once

// Where one stream of audio ends, and the next may begin.

#include <optional>

#include "glue/handles.h"
#include "sed/event.h"

namespace sed::gst {

/// Ends the stream where no standard event does.
Owned<GstEvent> make_boundary(Reason reason);
/// Why the stream ends at this event, if it does.
std::optional<Reason> boundary_of(GstEvent* event);

/// Tells melspec that its source has stalled, so that it ends its stream and the last audio gets scored.
Owned<GstEvent> make_stall_notice();
bool is_stall_notice(GstEvent* event);

}  // namespace sed::gst
