#include "training/mixing/mix_settings.h"

#include "sed/names.h"

namespace sed::training {
namespace {

constexpr Range<double> kShare{0.01, 100};

MixSettings::Class read_class(const Table& table) {
  const bool steady = table.flag("steady", false);
  return {.rule = {.range = table.number("range", {1, 100}, steady ? 20 : 30),
                   .gap = table.number("gap", {0, 10}, steady ? 0.5 : 0.15)},
          .steady = steady,
          .share = table.number("share", kShare, 1),
          .shortest = table.number("shortest", {0.1, 10}, 3),
          .pause = table.number("pause", {0, 10}, 0),
          .crowd = table.number("crowd", {0, 1}, 0),
          .faintest = table.number("faintest", {-200, 0}, -200),
          .speed = table.number("speed", {0.25, 4}, 1),
          .bend = table.has("bend") ? std::optional(table.number("bend", {0, 1})) : std::nullopt};
}

std::vector<std::size_t> read_labels(const Table& table, std::string_view key,
                                     const std::vector<std::string>& labels) {
  std::vector<std::size_t> classes;
  for (const std::string& label : table.texts(key)) classes.push_back(index_of_label(label, labels));
  return classes;
}

}  // namespace

MixSettings MixSettings::read(const Table& table, const std::vector<std::string>& labels) {
  MixSettings settings;
  settings.most_targets = table.integer("targets", {1, 20}, settings.most_targets);
  settings.most_others = table.integer("others", {0, 20}, settings.most_others);
  settings.snr.least = table.number("least_snr", {-30, 90}, settings.snr.least);
  settings.snr.most =
      table.number("most_snr", {settings.snr.least, 90}, std::max(settings.snr.least, settings.snr.most));
  settings.variety = table.number("variety", {0, 2}, settings.variety);
  settings.warped = table.number("warped", {0, 1}, settings.warped);
  settings.held_out = table.texts("held_out");

  const Table classes = table.table("classes");
  settings.classes.resize(labels.size());
  for (const std::string& label : classes.keys())
    settings.classes[index_of_label(label, labels)] = read_class(classes.table(label));

  const Table synthesised = table.table("synthesised");
  for (const std::string& name : synthesised.keys()) {
    const Table sound = synthesised.table(name);
    settings.synthesised.push_back({.make = synthesiser_named(name),
                                    .classes = read_labels(sound, "labels", labels),
                                    .unsure = read_labels(sound, "unsure", labels),
                                    .share = sound.number("share", kShare, 1)});
  }
  return settings;
}

}  // namespace sed::training
