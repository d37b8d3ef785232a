#include <algorithm>
#include <print>

#include "common/fail.h"
#include "common/text.h"
#include "common/thread_limit.h"
#include "model/locate.h"
#include "sedlab/commands.h"
#include "shared/interrupts.h"
#include "shared/status_line.h"
#include "training/teaching/teaching.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using training::Findings;

constexpr int kEnoughSamples = 3;
constexpr double kManyAlertsAnHour = 2;

std::string quoted(std::vector<std::string> names) {
  for (std::string& name : names) name = std::format("\"{}\"", name);
  return joined(names, ", ");
}

std::string counted(int count, const char* thing) {
  return std::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

void print_examples(const Findings& findings) {
  const training::Trial& trial = findings.trial;
  std::println("  Learnt from {}, as {}.", counted(findings.samples, "example"),
               findings.particular ? "one particular sound" : "a kind of sound");
  const auto found = std::ranges::count(trial.found, true);
  if (!trial.found.empty()) {
    std::println(
        "  With each left out in turn, it finds {} of {}, and {:.0f}% through other rooms and microphones.",
        found, findings.samples, 100 * trial.copies_found);
  }
  const double rate = findings.hours > 0 ? findings.false_alerts / findings.hours : 0;
  if (findings.hours > 0) {
    std::println("  {}: {:.1f} an hour ({} in {:.1f} hours of backgrounds, music and talk).",
                 findings.built_in ? "False alerts that the examples add" : "False alerts", rate,
                 findings.false_alerts, findings.hours);
  } else {
    std::println(
        "  False alerts are not measured: the model's negatives hold no backgrounds, music or talk.");
  }

  if (findings.samples < kEnoughSamples)
    std::println(
        "  Too few examples: give three or more of one particular sound, or five of a kind of sound.");
  if (!trial.strays.empty()) {
    std::println(
        "  The examples disagree: the others have little in common with {}. What is another sound needs "
        "another label.",
        quoted(trial.strays));
  } else if (2 * found < std::ssize(trial.found)) {
    std::println("  The examples disagree, so it will miss much of this sound. Give more of them.");
  }
  if (rate >= kManyAlertsAnHour)
    std::println(
        "  It is much like everyday sounds. Give --room a recording of the place, and --not each false "
        "alert.");
  if (!findings.missed.empty()) std::println("  It does not find {}.", quoted(findings.missed));
}

void print(const Findings& findings) {
  std::println("{}{}", findings.label, findings.built_in ? " (built in)" : "");
  if (findings.samples > 0) print_examples(findings);
  if (!findings.still_firing.empty()) {
    std::println("  It still fires in {}, which it cannot tell from the sound itself.",
                 quoted(findings.still_firing));
  } else if (findings.others > 0) {
    std::println("  It stays quiet in the {} that must not fire.",
                 findings.others == 1 ? "recording" : counted(findings.others, "recording"));
  }
  if (findings.spared)
    std::println("  That spares {:.0f}% of the moments that it knows of the sound itself.",
                 100 * *findings.spared);
}

/// A bare name may be that of an installed model.
std::string as_model(const std::string& folder) {
  const bool hidden = std::ranges::any_of(
      model_folders(), [&](const fs::path& installed) { return fs::exists(installed / folder); });
  return hidden && !folder.contains('/') ? "./" + folder : folder;
}

}  // namespace

void TeachCommand::run() const try {
  const ThreadLimit one_thread(1);  // the transforms are too small to share out
  if (!forget.empty())
    return std::println("\"{}\" has forgotten what it was taught about {}.", output,
                        training::forget(output, forget));

  StatusLine status;
  const Interrupts interrupts;
  const auto tick = [&] {
    if (Interrupts::arrived()) fail("Stopped. \"{}\" is as it was.", output);
    status.show("Listening…");
  };
  training::TeachingRequest request{.base = model,
                                    .output = output,
                                    .label = label,
                                    .note = [&](const std::string& note) { status.note(note); },
                                    .tick = tick};
  for (const std::string& path : sounds) request.recordings.emplace_back(path, training::Role::sound);
  for (const std::string& path : others) request.recordings.emplace_back(path, training::Role::other);
  for (const std::string& path : rooms) request.recordings.emplace_back(path, training::Role::room);
  const std::vector<Findings> findings = training::teach(request);
  status.clear();
  std::ranges::for_each(findings, print);
  std::println("Use it with: gst-sed --model \"{}\"", as_model(output));
} catch (const MissingBackbone& error) {
  fail("{}; get it with: sedlab pull \"{}\"", error.what(), model.empty() ? output : model);
}

void NegativesCommand::run() const try {
  const ThreadLimit one_thread(1);
  const fs::path folder = find_model(model);
  StatusLine status;
  const training::Negatives negatives =
      training::make_negatives({.model = folder,
                                .data = data,
                                .members = members,
                                .bytes = std::llround(megabytes * 1e6),
                                .progress = [&](double done) { status.show(progress_bar(done)); }});
  const fs::path file = folder / training::Negatives::kFileName;
  negatives.write(file);
  status.clear();
  std::println("\"{}\" holds {} sounds and {:.1f} hours of backgrounds, music and talk, as heard by {}.",
               file.native(), negatives.sounds.rows(), negatives.ordinary_hours,
               joined(negatives.trunks, " and "));
} catch (const MissingBackbone& error) {
  fail("{}; get it with: sedlab pull \"{}\"", error.what(), model);
}

}  // namespace sed::tools
