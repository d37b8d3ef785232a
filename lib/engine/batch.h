#pragma once

#include <span>

#include "engine/graphs.h"
#include "engine/hop.h"
#include "engine/loaded_model.h"

namespace sed {

/// Runs every member on the hops and fills in their scores. Returns the multiply-adds.
std::int64_t run_batch(const LoadedModel& model, at::Device device, Graphs& graphs,
                       std::span<Hop* const> hops);

}  // namespace sed
