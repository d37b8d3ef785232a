#include "training/recipe.h"

#include <set>

#include "common/fail.h"
#include "model/locate.h"
#include "sed/names.h"

namespace sed::training {
namespace fs = std::filesystem;
namespace {

constexpr Range<int> kSteps{0, 1'000'000'000};
constexpr Range<int> kClips{0, 1000};
constexpr double kMostBatchSeconds = 10'000;
constexpr Range<double> kShare{0, 1};

/// The defaults are the paper's.
TrainingSettings read_settings(const Table& t) {
  TrainingSettings settings{
      .regime = static_cast<Regime>(
          t.choice("regime", {"supervised", "mean-teacher", "uda", "noisy-student", "pseudo-strong"})),
      .teacher = t.text("teacher", ""),
      .start_from = t.text("start_from", ""),
      .start_from_model = t.text("start_from_model", ""),
      .from_model = t.text("from_model", ""),
      .from_member = t.text("from_member", ""),
      .from_epoch = t.integer("from_epoch", kSteps, 0),
      .from_mean_teacher = t.flag("from_mean_teacher", false),
      .epochs = t.integer("epochs", kSteps, 500),
      .epoch_steps = t.integer("epoch_steps", kSteps, 0),
      .patience = t.integer("patience", kSteps, 15),
      .rate = t.number("rate", kShare, 1e-3),
      .warm_up = t.integer("warm_up", kSteps, 20),
      .cool_down = t.number("cool_down", kShare, 0),
      .weight_decay = t.number("weight_decay", kShare, 0),
      .muon = t.choice("optimiser", {"adam", "muon"}) == 1,
      .bfloat16 = t.choice("precision", {"float32", "bfloat16"}) == 1,
      .consistency = t.number("consistency", {0, 1000}, 1),
      .ramp_up = t.integer("ramp_up", kSteps, 0),
      .distillation = t.number("distil", {0, 1000}, 0),
      .edges = t.number("edges", {0, 100}, 0),
      .peaks = t.number("peaks", {0, 100}, 0),
      .mixup = t.number("mixup", kShare, 0.5),
      .spec_augment = t.flag("spec_augment", true),
      .live = t.number("live", kShare, 0),
  };
  if (const int last_epoch = t.integer("last_epoch", kSteps, 0); last_epoch > 0) {
    settings.epochs = std::min(settings.epochs, last_epoch);
    settings.patience = 0;
  }
  return settings;
}

Distillation read_distillation(const Table& table, const Recipe& recipe) {
  Distillation distillation{
      .teacher = {.name = "teacher",
                  .architecture = table.text("architecture"),
                  .options = read_options(table, "teacher"),
                  .backbone = table.text("backbone"),
                  .integers = true},
      .classes = table.integer("classes", {1, 100'000}),
      .patch = to_samples(table.number("patch", {0.1, to_seconds(recipe.batch.length)}))};
  if (!table.has("groups")) return distillation;
  const Table groups = table.table("groups");
  for (const std::string& label : recipe.manifest.classes.labels) {
    distillation.groups.push_back(groups.integers(label, {0, distillation.classes - 1}));
    if (distillation.groups.back().empty()) groups.reject(label, "must list some of the teacher's outputs");
  }
  return distillation;
}

void check_settings(const Recipe& recipe, std::size_t index, const Table& table) {
  const TrainingSettings& settings = recipe.training[index];
  const MemberSpec& own = recipe.manifest.members[index];
  if (!own.trunks.empty()) table.reject("trunks", "can only be given by sedlab teach");
  if (!own.labels.empty() && !table.has("from_model"))
    table.reject("labels", "needs from_model, since a member that is trained learns every label");
  const bool taught = settings.regime == Regime::noisy_student || settings.regime == Regime::pseudo_strong;
  if (taught == settings.teacher.empty()) {
    table.reject("teacher", "is needed by the noisy-student and pseudo-strong regimes, and only by them");
  }
  if (taught && recipe.index_of_member(settings.teacher) >= index)
    table.reject("teacher", "must be an earlier member");
  if (!settings.start_from.empty()) recipe.manifest.backbone(settings.start_from);
  if (!settings.start_from.empty() && !settings.start_from_model.empty())
    table.reject("start_from_model", "cannot stand beside start_from");
  if (settings.distillation > 0 && !recipe.distillation)
    table.reject("distil", "needs a [distillation] table");
  if (settings.distillation > 0 && settings.mixup > 0) table.reject("distil", "needs mixup = 0");
  if (settings.from_member.empty()) return;

  const std::size_t source = recipe.index_of_member(settings.from_member);
  const MemberSpec& other = recipe.manifest.members[source];
  if (recipe.training[source].is_copy() || own.architecture != other.architecture ||
      own.options.str() != other.options.str()) {
    table.reject("from_member", "must name a trained member of the same architecture and options");
  }
  if (!recipe.training[source].teacher.empty() && source > index)
    table.reject("from_member", "must be an earlier member");
  if (settings.from_mean_teacher && recipe.training[source].regime != Regime::mean_teacher) {
    table.reject("from_mean_teacher", "needs a member of the mean-teacher regime");
  }
}

}  // namespace

Recipe Recipe::load(const fs::path& path, const std::vector<std::string>& assignments,
                    const std::function<std::vector<std::string>()>& data_labels) {
  Table table = Table::load(path);
  if (table.has("include")) table.fill_from(Table::load(path.parent_path() / table.text("include")));
  for (const std::string& assignment : assignments) table.assign(assignment);
  const bool labelled = table.has("labels") || table.has("labels_from");

  Recipe recipe{.manifest = Manifest::read(table, labelled ? std::vector<std::string>() : data_labels())};
  recipe.seed = table.integer("seed", kSteps, 0);
  if (const std::string name = table.text("negatives", ""); !name.empty())
    recipe.negatives = path.parent_path() / name;
  recipe.mix = MixSettings::read(table.table("mix"), recipe.manifest.classes.labels);
  const Table batch = table.table("batch");
  recipe.batch = {.length = to_samples(batch.number("seconds", {1, 60}, 10)),
                  .strong = batch.integer("strong", kClips, 12),
                  .weak = batch.integer("weak", kClips, 12),
                  .unlabelled = batch.integer("unlabelled", kClips, 32),
                  .held_out = batch.integer("held_out", {0, 100'000}, 500)};
  const BatchShape& shape = recipe.batch;
  if (to_seconds(shape.length) * (shape.strong + shape.weak + shape.unlabelled) > kMostBatchSeconds)
    table.reject("batch", std::format("may hold {} seconds of audio at most", kMostBatchSeconds));
  if (table.has("distillation")) recipe.distillation = read_distillation(table.table("distillation"), recipe);

  const std::vector<Table> members = table.tables("members");
  for (const Table& member : members)
    recipe.training.push_back(read_settings(member.over(table.table("training"))));
  table.reject_unread();
  for (std::size_t i = 0; i < members.size(); ++i) check_settings(recipe, i, members[i]);
  return recipe;
}

std::size_t Recipe::index_of_member(const std::string& name) const {
  std::vector<std::string> names;
  for (const MemberSpec& member : manifest.members) names.push_back(member.name);
  return index_of("member", name, names);
}

fs::path find_recipe(const std::string& name_or_file) {
  if (fs::is_regular_file(name_or_file) || name_or_file.ends_with(".toml")) return name_or_file;
  std::set<std::string> names;
  for (const fs::path& folder : model_folders()) {
    const fs::path recipes = folder / "recipes";
    if (fs::exists(recipes / (name_or_file + ".toml"))) return recipes / (name_or_file + ".toml");
    std::error_code missing;
    for (const auto& entry : fs::recursive_directory_iterator(recipes, missing)) {
      if (entry.path().extension() == ".toml" && entry.path().parent_path().filename() != "common")
        names.insert(entry.path().lexically_relative(recipes).replace_extension());
    }
  }
  index_of("recipe", name_or_file, std::vector(names.begin(), names.end()));
  return name_or_file;
}

}  // namespace sed::training
