#include <array>
#include <nlohmann/json.hpp>
#include <print>
#include <set>

#include "common/fail.h"
#include "common/files.h"
#include "metrics/report.h"
#include "sedlab/module.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using metrics::Figures;
using metrics::Report;
using metrics::Truth;

struct Figure {
  const char* key;
  const char* title;
  std::optional<double> Figures::* value;
};
constexpr std::array<Figure, 5> kFigures{{{"psds1", "PSDS-1", &Figures::psds1},
                                          {"psds2", "PSDS-2", &Figures::psds2},
                                          {"intersection_f1", "Intersection F1", &Figures::intersection_f1},
                                          {"collar_f1", "Collar F1", &Figures::collar_f1},
                                          {"segment_f1", "Segment F1", &Figures::segment_f1}}};

Report of_tracks(const Truth& truth, const std::vector<metrics::Track>& tracks,
                 const std::vector<float>& thresholds) {
  Report report(truth);
  report.add_psds(truth, tracks);
  report.add_f1(truth, metrics::detect(tracks, thresholds));
  return report;
}

Report of_scores(const Truth& truth, const fs::path& folder) {
  std::vector<metrics::Track> tracks;
  std::map<fs::path, std::string> users;
  for (const Truth::Clip& clip : truth.clips) {
    const fs::path nested = folder / (metrics::clip_id(clip.file_name) + ".tsv");
    const fs::path file = fs::exists(nested) ? nested : folder / nested.filename();
    if (const auto [user, first] = users.emplace(file, clip.file_name); !first)
      fail("\"{}\" cannot hold the scores of both \"{}\" and \"{}\".", file.native(), user->second,
           clip.file_name);
    tracks.push_back(metrics::Track::read(file, truth.labels));
    clip.check_length(tracks.back().edges.back(), file);
  }
  return of_tracks(truth, tracks, std::vector(truth.labels.size(), 0.5F));
}

Report of_detections(const Truth& truth, const fs::path& path) {
  Report report(truth);
  if (!fs::is_directory(path)) {
    report.add_f1(truth, metrics::read_detections(path, truth));
    return report;
  }
  std::vector<metrics::Detections> thresholds;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(path), {})) {
    const std::string extension = label_key(file.extension().native());
    const bool table = extension == ".tsv" || extension == ".csv";
    if (table && !file.filename().native().starts_with('.'))
      thresholds.push_back(metrics::read_detections(file, truth));
  }
  if (thresholds.empty()) fail("There is no .tsv or .csv file in \"{}\".", path.native());
  report.add_psds(truth, thresholds);
  return report;
}

Report of_model(const Truth& truth, const LabelledSet& set, const std::string& member) {
  const ModelScores scores = open_module().score(truth, set, member);
  return of_tracks(truth, scores.tracks, scores.thresholds);
}

void print_json(const Report& report, const std::vector<std::string>& labels) {
  const auto to_json = [](const Figures& figures) {
    nlohmann::ordered_json json;
    for (const Figure& figure : kFigures) {
      json[figure.key] = nullptr;
      if (const auto& value = figures.*figure.value) json[figure.key] = *value;
    }
    return json;
  };
  auto json = to_json(report.overall);
  for (std::size_t c = 0; c < labels.size(); ++c) json["classes"][labels[c]] = to_json(report.classes[c]);
  std::println("{}", json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
}

void print_table(const Report& report, const std::vector<std::string>& labels) {
  const std::size_t width = std::max<std::size_t>(7, std::ranges::max(labels, {}, &std::string::size).size());
  const auto print_row = [&](const std::string& name, const Figures* figures) {
    std::print("{:<{}}", name, width);
    for (const Figure& figure : kFigures) {
      if (!(report.overall.*figure.value)) continue;
      const std::string cell =
          figures != nullptr ? std::format("{:.4f}", *(figures->*figure.value)) : figure.title;
      std::print("  {:>{}}", cell, std::string_view(figure.title).size());
    }
    std::println();
  };
  print_row("", nullptr);
  for (std::size_t c = 0; c < labels.size(); ++c) print_row(labels[c], &report.classes[c]);
  print_row("Overall", &report.overall);
}

}  // namespace

void ScoreCommand::run() const {
  if (scores.empty() && detections.empty() && set.model.empty())
    fail("Give --scores, --detections or --model.");
  if (!plot.empty()) check_output(plot, std::vector<fs::path>{set.truth, set.durations, detections});
  const Truth truth = Truth::read(set.truth, set.durations);
  const Report report = !scores.empty()       ? of_scores(truth, scores)
                        : !detections.empty() ? of_detections(truth, detections)
                                              : of_model(truth, set, member);
  json ? print_json(report, truth.labels) : print_table(report, truth.labels);
  if (plot.empty()) return;
  if (!report.overall.psds1) fail("A PSD-ROC needs scores, or detections at several thresholds.");
  replace_file(plot, metrics::plot_psd_roc(report, truth.labels));
}

}  // namespace sed::tools
