#include "model/manifest.h"

#include <algorithm>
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
constexpr Range<double> kLookaheadSeconds{0, 5};
constexpr Range<double> kMedianSeconds{0, 30};

bool is_plain(const std::string& text) {
  return !text.empty() && text.size() <= kLongestName &&
         std::ranges::none_of(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; });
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
                 std::format("must each be 1 to {} bytes without control characters", kLongestName));
  }
  const Table overrides = table.table("classes");
  for (const std::string& label : overrides.keys()) index_of("label", label, labels);

  Classes classes{.labels = labels};
  for (const std::string& label : labels) {
    const Table settings = overrides.table(label).over(table);
    classes.lookaheads.push_back(to_samples(settings.number("lookahead", kLookaheadSeconds, 0.24)));
    classes.medians.push_back(to_samples(settings.number("median", kMedianSeconds, 0.448)));
    classes.thresholds.push_back(static_cast<float>(settings.number("threshold", {0, 1}, 0.5)));
    classes.bridges.push_back(to_samples(settings.number("bridge", kLookaheadSeconds, 0)));
  }
  return classes;
}

MemberSpec read_member(const Table& table) {
  const std::string name = read_file_name(table, "name");
  return {.name = name,
          .architecture = table.text("architecture"),
          .options = read_options(table, name),
          .weight = table.number("weight", {0, 1000}, 1),
          .backbone = table.text("backbone", ""),
          .integers = table.flag("integers", false)};
}

/// The value that most classes share, which the manifest then states once.
template <typename T>
T commonest(const std::vector<T>& values) {
  return std::ranges::max(values, {}, [&](T value) { return std::ranges::count(values, value); });
}

std::string format_classes(const Classes& classes, const std::string& labels_from) {
  const Samples lookahead = commonest(classes.lookaheads);
  const Samples median = commonest(classes.medians);
  const float threshold = commonest(classes.thresholds);
  std::string text = std::format("lookahead = {}\nmedian = {}\nthreshold = {}\n", to_seconds(lookahead),
                                 to_seconds(median), threshold);
  if (labels_from.empty()) {
    text += "labels = [\n";
    for (const std::string& label : classes.labels) text += std::format("  {},\n", Table::quote(label));
    text += "]\n";
  } else {
    text += std::format("labels_from = {}\n", Table::quote(labels_from));
  }
  for (std::size_t c = 0; c < classes.labels.size(); ++c) {
    std::string own;
    if (classes.lookaheads[c] != lookahead)
      own += std::format("lookahead = {}\n", to_seconds(classes.lookaheads[c]));
    if (classes.medians[c] != median) own += std::format("median = {}\n", to_seconds(classes.medians[c]));
    if (classes.thresholds[c] != threshold) own += std::format("threshold = {}\n", classes.thresholds[c]);
    if (classes.bridges[c] > 0) own += std::format("bridge = {}\n", to_seconds(classes.bridges[c]));
    if (!own.empty()) text += std::format("\n[classes.{}]\n{}", Table::quote(classes.labels[c]), own);
  }
  return text;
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
  std::set<std::string> names;
  for (const Table& entry : members) {
    const MemberSpec& member = manifest.members.emplace_back(read_member(entry));
    if (!names.insert(member.name).second) entry.reject("name", "is that of an earlier member");
    if (!member.backbone.empty()) manifest.backbone(member.backbone);
  }
  if (std::ranges::none_of(manifest.members, [](const MemberSpec& member) { return member.weight > 0; })) {
    table.reject("members", "must include one whose weight is above 0");
  }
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
  std::string text = std::format("format = {}\nhop = {}\n{}", kFormat, to_seconds(hop),
                                 format_classes(classes, labels_from));
  for (const MemberSpec& member : members) {
    text += std::format("\n[[members]]\nname = {}\narchitecture = {}\nweight = {}\n",
                        Table::quote(member.name), Table::quote(member.architecture), member.weight);
    if (!member.backbone.empty()) text += std::format("backbone = {}\n", Table::quote(member.backbone));
    if (member.integers) text += "integers = true\n";
    if (!member.options.keys().empty()) text += std::format("options = {}\n", member.options.str());
  }
  for (const Backbone& b : backbones) {
    if (std::ranges::find(members, b.name, &MemberSpec::backbone) == members.end()) continue;
    text += std::format("\n[[backbones]]\nname = {}\nfile = {}\nurl = {}\nrevision = {}\nsha256 = \"{}\"\n",
                        Table::quote(b.name), Table::quote(b.file), Table::quote(b.url),
                        Table::quote(b.revision), b.sha256);
  }
  replace_file(folder / kFileName, text);
}

const Backbone& Manifest::backbone(const std::string& name) const {
  std::vector<std::string> names;
  for (const Backbone& backbone : backbones) names.push_back(backbone.name);
  return backbones[index_of("backbone", name, names)];
}

}  // namespace sed
