#pragma once

#include "training/recipe.h"

namespace sed::training {

/// Adds a head to a model that the recipe has trained on `data`. It holds a class's score down unless the
/// trunk hears something more like that class than like the recipe's negatives, which the model then keeps.
/// Returns false if it has that head already, or no class has enough events that sound alone.
bool add_verifier(const std::filesystem::path& model, const Recipe& recipe,
                  const std::filesystem::path& data);

}  // namespace sed::training
