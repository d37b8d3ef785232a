#pragma once

#include "training/batches.h"
#include "training/trainer.h"

namespace sed::training {

Validation validate(const nets::Network& network, const Recipe& recipe, const Dataset& dataset,
                    const Batches& batches);

}  // namespace sed::training
