#pragma once

#include "training/learning/batches.h"
#include "training/learning/trainer.h"

namespace sed::training {

Validation validate(const nets::Network& network, const Recipe& recipe, const Dataset& dataset,
                    const Batches& batches);

}  // namespace sed::training
