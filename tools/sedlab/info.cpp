#include <nlohmann/json.hpp>

#include <print>

#include "model/matrix.h"
#include "sedlab/commands.h"
#include "sedlab/subject.h"
#include "training/evaluation.h"
#include "training/recipe.h"

namespace sed::tools {
namespace {

using Json = nlohmann::ordered_json;

std::int64_t parameters_of(const Manifest& manifest, const MemberSpec& member,
                           const std::filesystem::path& folder) {
  if (member.is_network()) return training::count_parameters(manifest, member);
  std::int64_t count = 0;
  for (const auto& [name, matrix] : read_matrices(folder / member.weights_file()))
    count += std::ssize(matrix.values);
  return count;
}

Json describe(const Manifest& manifest, const std::filesystem::path& folder = {}) {
  const Classes& classes = manifest.classes;
  Json json{{"hop", to_seconds(manifest.hop)}, {"labels", classes.labels}};
  for (const MemberSpec& member : manifest.members) {
    json["members"].push_back({{"name", member.name},
                               {"architecture", member.architecture},
                               {"parameters", parameters_of(manifest, member, folder)},
                               {"weight", member.weight}});
  }
  for (std::size_t c = 0; c < classes.labels.size(); ++c) {
    json["classes"][classes.labels[c]] = {{"lookahead", to_seconds(classes.lookaheads[c])},
                                          {"bridge", to_seconds(classes.bridges[c])},
                                          {"median", to_seconds(classes.medians[c])},
                                          {"hold", to_seconds(classes.holds[c])},
                                          {"min_duration", to_seconds(classes.min_durations[c])},
                                          {"lead", to_seconds(classes.leads[c])},
                                          {"threshold", std::round(classes.thresholds[c] * 1e6) / 1e6}};
  }
  return json;
}

Json describe_model(const std::filesystem::path& folder) {
  const auto engine = Engine::open(folder, "cpu");
  Json json = describe(Manifest::load(folder), folder);
  json["folder"] = folder;
  json["frame"] = to_seconds(engine->model().frame);
  json["multiply_adds_per_second"] = std::llround(training::multiply_adds_per_second(engine));
  const std::vector<Samples> delays = training::built_in_delays(engine);
  json["delay"] = to_seconds(std::ranges::min(delays));
  for (std::size_t c = 0; Json& entry : json["classes"]) entry["delay"] = to_seconds(delays[c++]);
  return json;
}

void print(const Json& json) {
  if (json.contains("folder")) {
    std::print(
        "{}\nLive: a hop of {} s, frames of {} s, {:.1f} million multiply-adds for each second of audio.\n"
        "Built-in delay: {} s for the quickest class.\n\n",
        json["folder"].get<std::string>(), json["hop"].get<double>(), json["frame"].get<double>(),
        json["multiply_adds_per_second"].get<double>() / 1e6, json["delay"].get<double>());
  }
  std::println("{:<16} {:<16} {:>10} {:>7}", "Member", "Architecture", "Parameters", "Weight");
  for (const Json& member : json["members"]) {
    std::println("{:<16} {:<16} {:>10} {:>7}", member["name"].get<std::string>(),
                 member["architecture"].get<std::string>(), member["parameters"].get<std::int64_t>(),
                 member["weight"].get<double>());
  }
  std::println("\n{:>9} {:>10} {:>7} {:>5} {:>12} {:>7}  Label", "Threshold", "Look-ahead", "Median", "Hold",
               "Min duration", "Delay");
  for (const auto& [label, entry] : json["classes"].items()) {
    std::println("{:>9} {:>10} {:>7} {:>5} {:>12} {:>7}  {}", entry["threshold"].dump(),
                 entry["lookahead"].dump(), entry["median"].dump(), entry["hold"].dump(),
                 entry["min_duration"].dump(), entry.contains("delay") ? entry["delay"].dump() : "", label);
  }
}

}  // namespace

void InfoCommand::run() const {
  const std::filesystem::path file = find_model_or_recipe(name);
  const auto placeholder = [] { return std::vector<std::string>{"(each label in the data)"}; };
  const Json description = file.filename() == Manifest::kFileName
                               ? describe_model(std::filesystem::absolute(file).parent_path())
                               : describe(training::Recipe::load(file, {}, placeholder).manifest);
  json ? std::println("{}", description.dump(2, ' ', false, Json::error_handler_t::replace))
       : print(description);
}

}  // namespace sed::tools
