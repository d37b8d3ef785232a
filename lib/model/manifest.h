#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/table.h"
#include "sed/model.h"

namespace sed {

/// Someone else's weights, which are downloaded and never shipped.
struct Backbone {
  std::string name;
  std::string file;
  std::string url;
  std::string revision;
  std::string sha256;
};

/// How a member's score enters a class's. After the weighted mean of the first kind, the others apply in
/// order.
enum class Combining {
  mean,
  max,   // the higher of the two
  min,   // the lower
  veto,  // the class's score, times 1 less the member's
};

struct MemberSpec {
  std::string name;
  std::string architecture;
  Table options;
  /// Its share of the ensemble's mean.
  double weight = 1;
  /// The backbone that it runs frozen, if any.
  std::string backbone;
  /// Whether a CPU may multiply in integers, and in how few bits in the trunk.
  bool integers = false;
  int bits = 16;
  /// The classes that it scores, in the order of its outputs. Empty: all the model's.
  std::vector<std::string> labels = {};
  /// Its share in single classes, where that is not `weight`.
  std::map<std::string, double> weights = {};
  /// For a head, the earlier members whose embeddings it reads.
  std::vector<std::string> trunks = {};
  Combining combine = Combining::mean;

  static constexpr const char* kHead = "head";
  static constexpr const char* kPatterns = "patterns";
  bool is_head() const { return architecture == kHead; }
  bool is_network() const { return !is_head() && architecture != kPatterns; }
  double weight_of(const std::string& label) const {
    if (combine != Combining::mean) return 1;
    return weights.contains(label) ? weights.at(label) : weight;
  }
  std::string weights_file() const { return name + ".safetensors"; }
};

/// A model.toml. A recipe has the same keys, and more.
struct Manifest {
  static constexpr int kFormat = 1;
  static constexpr const char* kFileName = "model.toml";

  Classes classes;
  /// The backbone that lists the labels, if model.toml does not.
  std::string labels_from;
  Samples hop = 0;
  std::vector<MemberSpec> members;
  std::vector<Backbone> backbones;

  static Manifest load(const std::filesystem::path& folder);
  /// `labels` stands in for a table that lists none.
  static Manifest read(const Table& table, const std::vector<std::string>& labels = {});
  void save(const std::filesystem::path& folder) const;

  const Backbone& backbone(const std::string& name) const;
  std::size_t index_of_member(const std::string& name) const;
  const std::vector<std::string>& labels_of(const MemberSpec& member) const {
    return member.labels.empty() ? classes.labels : member.labels;
  }
};

std::vector<Backbone> read_backbones(const Table& table);
/// A copy of a member's `options`, in which the architecture that reads them finds the misspelt ones.
Table read_options(const Table& table, const std::string& member);

}  // namespace sed
