#pragma once

#include "engine/member.h"
#include "engine/patterns.h"

namespace sed {

/// Finds particular sounds, such as one chime, by their sequences of tones.
class PatternMember final : public Member {
 public:
  /// The name of a class's pattern or rival. They count from 0.
  static std::string name_of(bool rival, int number, const std::string& label);

  /// For each label, the file `weights` holds its patterns and rivals, as [frame][band], and a `score` of one
  /// row: the factor and the bias that turn a similarity into a logit.
  PatternMember(const std::vector<std::string>& labels, const std::filesystem::path& weights);

  Shape shape() const override;
  Work start(Hops hops, std::size_t index) const override;

 private:
  struct Class {
    /// It has the patterns [first, rivals) and the rivals [rivals, end).
    std::size_t first = 0, rivals = 0, end = 0;
    float factor = 0, bias = 0;
  };

  void score(Hop& hop, std::size_t index) const;

  std::vector<Class> classes_;
  Patterns patterns_{{}};
};

}  // namespace sed
