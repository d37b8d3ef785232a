#include "model/manifest.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "common/fail.h"
#include "common/files.h"
#include "model/locate.h"
#include "model/tflite.h"
#include "sed/names.h"

namespace sed {
namespace {

constexpr std::size_t kMostMembers = 64;
constexpr std::size_t kLongestName = 200;
constexpr Range<double> kHopSeconds{0.01, 60};
constexpr Range<double> kWeight{0, 1000};
constexpr std::array kCombinings{"mean", "max", "min", "veto"};
constexpr std::array kAlerts{"Baby_cry", "Doorbell", "Glass_breaking", "Gunshot",
                             "Knock",    "Scream",   "Smoke_alarm"};

/// A key that gives each class a time.
struct TimeKey {
  const char* name;
  std::vector<Samples> Classes::* values;
  Range<double> seconds;
  double fallback;
};
constexpr std::array<TimeKey, 6> kTimeKeys{{{"lookahead", &Classes::lookaheads, {0, 5}, 0.24},
                                            {"median", &Classes::medians, {0, 30}, 0.448},
                                            {"bridge", &Classes::bridges, {0, 5}, 0},
                                            {"hold", &Classes::holds, {0, 5}, 0},
                                            {"min_duration", &Classes::min_durations, {0, 30}, 0},
                                            {"lead", &Classes::leads, {0, 5}, 0}}};

bool is_plain(const std::string& text) {
  return !text.empty() && text.size() <= kLongestName && printable(text) == text;
}

/// A name that is also used for a file, and so must not lead out of its folder.
std::string read_file_name(const Table& table, std::string_view key) {
  std::string name = table.text(key);
  if (!is_plain(name) || name.starts_with('.') || name.find('/') != std::string::npos) {
    table.reject(key, "must be a plain file name");
  }
  return name;
}

Classes read_classes(const Table& table, const std::vector<std::string>& labels) {
  if (labels.empty()) table.reject("labels", "must list at least one label");
  if (std::set(labels.begin(), labels.end()).size() < labels.size())
    table.reject("labels", "lists a label twice");
  if (!std::ranges::all_of(labels, is_plain)) {
    table.reject("labels",
                 std::format("must each be 1 to {} bytes of UTF-8 without control characters", kLongestName));
  }
  const Table overrides = table.table("classes");
  std::vector<Table> own(labels.size());
  std::set<std::size_t> named;
  for (const std::string& label : overrides.keys()) {
    const std::size_t c = index_of_label(label, labels);
    if (!named.insert(c).second) overrides.reject(label, "names a class for the second time");
    own[c] = overrides.table(label);
  }

  Classes classes{.labels = labels};
  for (const Table& entry : own) {
    const Table settings = entry.over(table);
    classes.thresholds.push_back(static_cast<float>(settings.number("threshold", {0, 1}, 0.5)));
    for (const TimeKey& key : kTimeKeys)
      (classes.*key.values).push_back(to_samples(settings.number(key.name, key.seconds, key.fallback)));
  }
  return classes;
}

/// `manifest` holds the earlier members.
MemberSpec read_member(const Table& table, const Manifest& manifest) {
  const std::string name = read_file_name(table, "name");
  MemberSpec member{.name = name,
                    .architecture = table.text("architecture"),
                    .options = read_options(table, name),
                    .weight = table.number("weight", kWeight, 1),
                    .backbone = table.text("backbone", ""),
                    .integers = table.flag("integers", false),
                    .bits = table.integer("bits", {8, 16}, 16),
                    .trunks = table.texts("trunks")};
  member.combine = static_cast<Combining>(table.choice("combine", {std::from_range, kCombinings}));
  if (member.bits != 16 && (member.bits != 8 || !member.integers))
    table.reject("bits", "must be 16, or 8 with integers = true");
  if (std::ranges::contains(manifest.members, name, &MemberSpec::name))
    table.reject("name", "is that of an earlier member");
  if (!member.backbone.empty()) manifest.backbone(member.backbone);
  for (const std::string& typed : table.texts("labels")) {
    const std::string& label = manifest.classes.labels[index_of_label(typed, manifest.classes.labels)];
    if (std::ranges::contains(member.labels, label)) table.reject("labels", "lists a label twice");
    member.labels.push_back(label);
  }
  const Table weights = table.table("weights");
  const std::vector<std::string>& labels = manifest.labels_of(member);
  for (const std::string& label : weights.keys())
    member.weights[labels[index_of_label(label, labels)]] = weights.number(label, kWeight);
  if (member.is_head() == member.trunks.empty())
    table.reject("trunks", "is needed by a head, and only by one");
  for (const std::string& trunk : member.trunks) {
    if (!std::ranges::contains(manifest.members, trunk, &MemberSpec::name))
      table.reject("trunks", "must name earlier members");
  }
  return member;
}

/// Checks that each class is scored, and finds the alerts. A class that no network scores has been taught.
void survey_classes(Manifest& manifest, const Table& table) {
  for (const std::string& label : manifest.classes.labels) {
    bool scored = false;
    bool taught = true;
    for (const MemberSpec& member : manifest.members) {
      if (!member.labels.empty() && !std::ranges::contains(member.labels, label)) continue;
      scored |=
          member.combine == Combining::mean ? member.weight_of(label) > 0 : member.combine == Combining::max;
      taught &= !member.is_network();
    }
    if (!scored)
      table.reject("members", std::format("must include one whose weight for {} is above 0", label));
    manifest.classes.alerts.push_back(taught || std::ranges::contains(kAlerts, label));
  }
}

/// States the value that most classes share once, unless it is 0 by default, and the others' in `own`.
template <typename T>
void write_key(const char* key, const std::vector<T>& values, double unit, bool optional, Table& top,
               std::vector<Table>& own) {
  if (values.empty()) return;
  const T common = std::ranges::max(values, {}, [&](T value) { return std::ranges::count(values, value); });
  if (common != 0 || !optional) top.set_number(key, common / unit);
  for (std::size_t c = 0; c < values.size(); ++c) {
    if (values[c] != common) own[c].set_number(key, values[c] / unit);
  }
}

void write_classes(const Classes& classes, Table& top) {
  std::vector<Table> own(classes.labels.size());
  write_key("threshold", classes.thresholds, 1, false, top, own);
  for (const TimeKey& key : kTimeKeys)
    write_key(key.name, classes.*key.values, kSampleRate, key.fallback == 0, top, own);
  Table overrides;
  for (std::size_t c = 0; c < own.size(); ++c) {
    if (!own[c].keys().empty()) overrides.set_table(classes.labels[c], own[c]);
  }
  if (!overrides.keys().empty()) top.set_table("classes", overrides);
}

Table table_of(const MemberSpec& member) {
  Table table;
  table.set_text("name", member.name);
  table.set_text("architecture", member.architecture);
  if (member.combine == Combining::mean) {
    table.set_number("weight", member.weight);
  } else {
    table.set_text("combine", kCombinings.at(std::to_underlying(member.combine)));
  }
  if (!member.backbone.empty()) table.set_text("backbone", member.backbone);
  if (member.integers) table.set_flag("integers", true);
  if (member.bits != 16) table.set_number("bits", member.bits);
  if (!member.labels.empty()) table.set_texts("labels", member.labels);
  if (!member.trunks.empty()) table.set_texts("trunks", member.trunks);
  if (!member.options.keys().empty()) table.set_table("options", member.options, true);
  Table weights;
  for (const auto& [label, weight] : member.weights) weights.set_number(label, weight);
  if (!member.weights.empty()) table.set_table("weights", weights, true);
  return table;
}

Table table_of(const Backbone& backbone) {
  Table table;
  table.set_text("name", backbone.name);
  table.set_text("file", backbone.file);
  table.set_text("url", backbone.url);
  table.set_text("revision", backbone.revision);
  table.set_text("sha256", backbone.sha256);
  return table;
}

}  // namespace

Table read_options(const Table& table, const std::string& member) {
  const Table options = table.table("options");
  options.mark_read();
  return Table::parse("options = " + options.str(), "Options of member " + member).table("options");
}

std::vector<Backbone> read_backbones(const Table& table) {
  std::vector<Backbone> backbones;
  for (const Table& entry : table.tables("backbones")) {
    backbones.push_back({.name = entry.text("name"),
                         .file = read_file_name(entry, "file"),
                         .url = entry.text("url"),
                         .revision = entry.text("revision", ""),
                         .sha256 = entry.text("sha256")});
    const std::string& digest = backbones.back().sha256;
    if (digest.size() != 64 || digest.find_first_not_of("0123456789abcdef") != std::string::npos) {
      entry.reject("sha256", "must be 64 lower-case hexadecimal digits");
    }
  }
  return backbones;
}

Manifest Manifest::read(const Table& table, const std::vector<std::string>& labels) {
  Manifest manifest{.hop = to_samples(table.number("hop", kHopSeconds, 0.24)),
                    .backbones = read_backbones(table)};
  if (table.has("labels_from")) {
    manifest.labels_from = table.text("labels_from");
    const std::filesystem::path file = locate(manifest.backbone(manifest.labels_from));
    manifest.classes = read_classes(table, read_tflite_labels(file));
  } else {
    manifest.classes = read_classes(table, table.has("labels") ? table.texts("labels") : labels);
  }

  const std::vector<Table> members = table.tables("members");
  if (members.empty() || members.size() > kMostMembers) {
    table.reject("members", std::format("must list 1 to {} members", kMostMembers));
  }
  for (const Table& entry : members) manifest.members.push_back(read_member(entry, manifest));
  survey_classes(manifest, table);
  return manifest;
}

Manifest Manifest::load(const std::filesystem::path& folder) {
  const Table table = Table::load(file_inside(folder, kFileName));
  if (const int format = table.integer("format", {1, 1000000}); format != kFormat) {
    table.reject("format",
                 std::format("is {}, which needs a newer gst-sed; this one reads {}", format, kFormat));
  }
  Manifest manifest = read(table);
  table.reject_unread();
  return manifest;
}

void Manifest::save(const std::filesystem::path& folder) const {
  Table table;
  table.set_number("format", kFormat);
  table.set_number("hop", to_seconds(hop));
  write_classes(classes, table);
  for (const MemberSpec& member : members) table.add_table("members", table_of(member));
  for (const Backbone& backbone : backbones) {
    if (std::ranges::contains(members, backbone.name, &MemberSpec::backbone))
      table.add_table("backbones", table_of(backbone));
  }
  // The labels come first and one to a line, which toml++ cannot be asked for.
  std::string labels = "labels = [\n";
  for (const std::string& label : classes.labels) labels += std::format("  {},\n", Table::quote(label));
  if (!labels_from.empty()) table.set_text("labels_from", labels_from);
  replace_file(folder / kFileName, (labels_from.empty() ? labels + "]\n" : "") + table.document());
}

std::size_t Manifest::index_of_member(const std::string& name) const {
  return index_of("member", name,
                  members | std::views::transform(&MemberSpec::name) | std::ranges::to<std::vector>());
}

const Backbone& Manifest::backbone(const std::string& name) const {
  std::vector<std::string> names;
  for (const Backbone& backbone : backbones) names.push_back(backbone.name);
  return backbones[index_of("backbone", name, names)];
}

}  // namespace sed
