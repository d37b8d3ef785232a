#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sed::tools {

struct TeachCommand {
  std::string model, output, label, forget;
  std::vector<std::string> sounds, others, rooms;

  void run() const;
};

struct NegativesCommand {
  std::string model, data;
  std::vector<std::string> members;
  double megabytes = 2.5;

  void run() const;
};

struct MixCommand {
  std::string data, output, recipe;
  std::vector<std::string> assignments, classes;
  int strong = 1000, weak = 0, unlabelled = 0, held_out = 0;
  double seconds = 10;
  std::uint64_t seed = 0;

  void run() const;
};

struct TrainCommand {
  std::string recipe, data, output, member;
  std::vector<std::string> assignments;
  std::string device = "auto";

  void run() const;
};

/// Labelled clips, and how to run a model on them.
struct LabelledSet {
  std::string truth, durations, model, audio;
  std::string device = "auto";
  bool live = false;
};

struct ScoreCommand {
  LabelledSet set;
  std::string scores, detections, member, plot;
  bool json = false;

  void run() const;
};

struct TuneCommand {
  LabelledSet set;
  std::string objective = "both";
  std::vector<std::string> search{"weights", "medians", "thresholds"};
  std::vector<std::string> longest_medians;
  std::vector<std::string> most_false_alarms;

  void run() const;
};

struct PullCommand {
  std::vector<std::string> names;

  void run() const;
};

struct InfoCommand {
  std::string name = "default";
  bool json = false;

  void run() const;
};

}  // namespace sed::tools
