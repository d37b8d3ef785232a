#pragma once

#include <algorithm>

#include "model/manifest.h"
#include "training/teaching/examples.h"
#include "training/teaching/negatives.h"

namespace sed::training {

/// What has been learnt about one class. Logits are 0 at its threshold.
struct Learnt {
  /// A head's rows, if it has any.
  Matrix weight, gate;
  Matrix vetoes;
  std::vector<Matrix> patterns, rivals;

  bool is_empty() const { return weight.rows() + vetoes.rows() == 0 && patterns.empty(); }
};

/// A model's folder, as its base and what was taught on top of that.
class TaughtModel {
 public:
  explicit TaughtModel(std::filesystem::path folder);
  /// Puts another model in place of the one in `folder`, if there is one, and keeps the examples of both.
  static void adopt(const std::filesystem::path& folder, const std::filesystem::path& base);
  void save() const;

  const std::filesystem::path& folder() const { return folder_; }
  const Classes& classes() const { return base_.classes; }
  bool is_built_in(const std::string& label) const { return std::ranges::contains(built_in_, label); }
  /// Whether both have the same networks.
  bool shares_base_with(const TaughtModel& other) const;
  /// Whether its heads were fitted with other negatives than these.
  bool is_stale(const Negatives& negatives) const;

  /// Adds the class, or replaces what had been learnt about it.
  void set(const std::string& label, const Learnt& learnt, const Negatives& negatives);
  /// Removes a taught class, or the corrections of a built-in one. The examples stay.
  void unlearn(const std::string& label);

  Examples examples;

 private:
  /// A member that teaching has added.
  struct Part {
    MemberSpec spec;
    Matrices weights = {};
  };

  void erase_weights(const std::string& label);

  std::filesystem::path folder_;
  Manifest base_;  // with all the classes, but only the base's members
  std::vector<std::string> built_in_;
  Part heads_, vetoes_, patterns_;
};

}  // namespace sed::training
