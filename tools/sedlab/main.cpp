// sedlab: mixes scenes, and teaches, trains, tunes, scores, fetches and describes models.

#include <CLI/CLI.hpp>

#include "config.h"
#include "sed/error.h"
#include "sedlab/module.h"

namespace sed::tools {
namespace {

template <typename Command>
std::pair<CLI::App*, Command*> add_command(CLI::App& app, const char* name, const char* summary,
                                           const char* examples) {
  const auto command = std::make_shared<Command>();
  const auto run = [command] {
    if constexpr (std::is_same_v<Command, ScoreCommand>) {
      command->run();
    } else {
      open_module().run(*command);
    }
  };
  return {app.add_subcommand(name, summary)->footer(std::string("Examples:\n") + examples)->callback(run),
          command.get()};
}

void add_assignments(CLI::App& app, std::vector<std::string>& assignments) {
  app.add_option("--set", assignments, "Override a key of the recipe; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_labelled_set(CLI::App& app, LabelledSet& set) {
  app.add_option("--truth", set.truth, "Table of filename, onset, offset and event_label")
      ->required()
      ->type_name("FILE");
  app.add_option("--durations", set.durations, "Table of filename and duration")
      ->required()
      ->type_name("FILE");
  CLI::Option* model = app.add_option("--model", set.model, "A model's name or folder")->type_name("MODEL");
  CLI::Option* audio = app.add_option("--audio", set.audio, "The folder of the clips")->type_name("DIR");
  model->needs(audio);
  audio->needs(model);
  app.add_flag("--live", set.live, "Use the model's live hop and look-ahead")->needs(model);
  app.add_option("--device", set.device, "auto, cpu, cuda or cuda:N")->capture_default_str();
}

void add_teach(CLI::App& parent) {
  const auto [app, teach] = add_command<TeachCommand>(
      parent, "teach", "Add a sound to a model from a few recordings, or correct one of its classes",
      "  sedlab teach --output mine \"Washer chime\" chime*.m4a\n"
      "  sedlab teach --output mine Dog --not clip.flac\n"
      "  sedlab teach --output mine --forget \"Washer chime\"");
  CLI::Option* label = app->add_option("label", teach->label, "A new class, or one that the model has");
  app->add_option("file", teach->sounds, "Recordings of the sound, or folders of them");
  app->add_option("--output", teach->output, "The model's folder: it is made, or added to")
      ->required()
      ->type_name("DIR");
  CLI::Option* model =
      app->add_option("--model", teach->model, "The model to build on: the folder's own, or else default")
          ->type_name("BASE");
  app->add_option("--not", teach->others, "Recordings that must not fire")->type_name("FILE")->needs(label);
  app->add_option("--room", teach->rooms, "Recordings of the place with nothing going on")
      ->type_name("FILE")
      ->needs(label);
  app->add_option("--forget", teach->forget, "Remove a taught class, or the corrections of a built-in one")
      ->type_name("LABEL")
      ->excludes(label, model);
}

void add_negatives(CLI::App& parent) {
  const auto [app, negatives] = add_command<NegativesCommand>(
      parent, "negatives", "Store in a model how everyday sounds look to it, so that it can be taught",
      "  sedlab negatives --model my-model --data clips");
  app->add_option("--model", negatives->model, "A model's name or folder")->required()->type_name("MODEL");
  app->add_option("--data", negatives->data, "A folder with a clips.tsv, or with a folder for each class")
      ->required()
      ->type_name("DIR");
  app->add_option("--member", negatives->members, "Use only this member's trunk; repeatable")
      ->type_name("NAME")
      ->allow_extra_args(false);
  app->add_option("--megabytes", negatives->megabytes, "The most that they may take")
      ->capture_default_str()
      ->check(CLI::Range(0.1, 100.0));
}

void add_mix(CLI::App& parent) {
  const auto [app, mix] =
      add_command<MixCommand>(parent, "mix", "Mix soundscapes from isolated clips, in DESED's layout",
                              "  sedlab mix --data clips --output scenes --strong 1000 --held-out 200");
  app->add_option("--data", mix->data, "A folder with a clips.tsv, or with a folder for each class")
      ->required()
      ->type_name("DIR");
  app->add_option("--output", mix->output, "The folder to make")->required()->type_name("DIR");
  app->add_option("--recipe", mix->recipe, "Take the labels and the [mix] table from this recipe")
      ->type_name("RECIPE");
  add_assignments(*app, mix->assignments);
  app->add_option("--class", mix->classes, "List only these classes in the tables; repeatable")
      ->type_name("LABEL")
      ->allow_extra_args(false);
  const auto add_count = [app = app](const char* name, int& count, const char* summary) {
    app->add_option(name, count, summary)
        ->capture_default_str()
        ->check(CLI::Range(0, 10'000'000).description(""));
  };
  add_count("--strong", mix->strong, "Scenes with timed labels");
  add_count("--weak", mix->weak, "Scenes with tags only");
  add_count("--unlabelled", mix->unlabelled, "Scenes without labels");
  add_count("--held-out", mix->held_out,
            "Scenes with timed labels, from the groups that training never sees");
  app->add_option("--seconds", mix->seconds, "The length of a scene")
      ->capture_default_str()
      ->check(CLI::Range(1.0, 600.0));
  app->add_option("--seed", mix->seed, "The same seed gives the same scenes")->capture_default_str();
}

void add_train(CLI::App& parent) {
  const auto [app, train] = add_command<TrainCommand>(
      parent, "train", "Make a model from a recipe. Run it again to resume",
      "  sedlab train custom --data my-sounds --output my-model\n"
      "  sedlab train paper/scratch --data desed --output scratch --member S1 --set training.epochs=200");
  app->add_option("recipe", train->recipe, "A recipe's name or file")->required();
  app->add_option("--data", train->data, "The folder of the training data")->type_name("DIR");
  app->add_option("--output", train->output, "The model's folder, which also holds checkpoints")
      ->required()
      ->type_name("DIR");
  app->add_option("--member", train->member, "Train only this member")->type_name("NAME");
  add_assignments(*app, train->assignments);
  app->add_option("--device", train->device, "auto, cpu, cuda or cuda:N")->capture_default_str();
}

void add_tune(CLI::App& parent) {
  const auto [app, tune] = add_command<TuneCommand>(
      parent, "tune", "Fit a model's member weights, medians and thresholds, and write them into it",
      "  sedlab tune --model my-model --audio clips --truth truth.tsv --durations durations.tsv");
  add_labelled_set(*app, tune->set);
  app->get_option("--model")->required();
  app->add_option("--objective", tune->objective, "What weights and medians are chosen for")
      ->capture_default_str()
      ->check(CLI::IsMember({"psds1", "psds2", "both"}));
  app->add_option("--only", tune->search, "Search only these")
      ->delimiter(',')
      ->check(CLI::IsMember(tune->search));
  app->add_option("--most-false-alarms", tune->most_false_alarms,
                  "Raise thresholds until each class has at most so many an hour; repeatable")
      ->type_name("[LABEL=]N")
      ->allow_extra_args(false);
  app->add_option("--longest-median", tune->longest_medians, "Bound a median, and so its delay; repeatable")
      ->type_name("[LABEL=]SECONDS")
      ->allow_extra_args(false);
}

void add_score(CLI::App& parent) {
  const auto [app, score] = add_command<ScoreCommand>(
      parent, "score", "Compute PSDS and F1 against timed labels",
      "  sedlab score --truth truth.tsv --durations durations.tsv --model default --audio clips\n"
      "  sedlab score --truth truth.tsv --durations durations.tsv --scores scores --json");
  add_labelled_set(*app, score->set);
  CLI::Option* model = app->get_option("--model");
  CLI::Option* scores =
      app->add_option("--scores", score->scores, "A folder with a table of frame scores for each clip");
  scores->type_name("DIR")->excludes(model);
  app->add_option("--detections", score->detections,
                  "A table of events, or a folder with one for each threshold")
      ->type_name("DIR_OR_FILE")
      ->excludes(model, scores);
  app->add_option("--member", score->member, "Score one member of the model alone")
      ->type_name("NAME")
      ->needs(model);
  app->add_option("--plot", score->plot, "Draw the PSD-ROC")->type_name("FILE.svg");
  app->add_flag("--json", score->json, "Print JSON");
}

void add_pull(CLI::App& parent) {
  const auto [app, pull] =
      add_command<PullCommand>(parent, "pull", "Download the backbones that models or recipes need",
                               "  sedlab pull precise\n  sedlab pull paper/tag");
  app->add_option("name", pull->names, "Models or recipes")->required();
}

void add_info(CLI::App& parent) {
  const auto [app, info] =
      add_command<InfoCommand>(parent, "info", "Describe a model or a recipe",
                               "  sedlab info default\n  sedlab info --json paper/scratch");
  app->add_option("name", info->name, "A model or a recipe")->capture_default_str();
  app->add_flag("--json", info->json, "Print JSON");
}

}  // namespace

}  // namespace sed::tools

int main(int argc, char** argv) try {
  using namespace sed::tools;
  CLI::App app("Makes and measures models for gst-sed.", "sedlab");
  app.set_version_flag("--version", "sedlab " SED_VERSION);
  app.require_subcommand(1);
  for (const auto add :
       {add_teach, add_mix, add_train, add_negatives, add_tune, add_score, add_pull, add_info})
    add(app);
  CLI11_PARSE(app, argc, argv);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw sed::Error("Cannot write to standard output.");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sedlab: %s\n", error.what());
  return 1;
}
