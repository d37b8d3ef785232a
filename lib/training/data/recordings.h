#pragma once

#include "training/data/example.h"

namespace sed::training {

struct Recording {
  std::filesystem::path path;
  metrics::Annotation annotation;
};

/// Labelled or unlabelled files, read from disk as they are needed. Each pass takes them in a new order. A
/// file that is longer than an example gives several, from random places.
class Recordings final : public Source {
 public:
  /// Opens every file once, so that a missing or unreadable one is reported now.
  Recordings(const std::vector<Recording>& recordings, const std::vector<std::string>& labels);

  Example example(std::uint64_t seed, std::int64_t index, Samples length) const override;
  std::int64_t size(Samples length) const override;

 private:
  struct File {
    std::filesystem::path path;
    Samples length;
    metrics::ClipEvents events;

    std::int64_t examples(Samples each) const {
      return std::max<std::int64_t>(1, (length + each / 2) / each);
    }
  };
  std::vector<File> files_;
};

}  // namespace sed::training
