#pragma once

#include <optional>

#include "training/data/recordings.h"

namespace sed::training {

/// The files of a folder whose labels are ready-made.
struct Lists {
  std::vector<Recording> strong, weak, unlabelled, held_out_strong, held_out_weak;
};

/// Reads DESED, tables of labels or Audacity's label tracks. Nothing for a folder of isolated clips. Adds a
/// sentence to `left_out` for each table or track that it does not use.
std::optional<Lists> read_lists(const std::filesystem::path& folder, std::vector<std::string>& left_out);

}  // namespace sed::training
