#include "gst-sed/output_folder.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <ranges>
#include <set>

#include "common/fail.h"
#include "common/files.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

/// A line for each file that was written: the digests of its name, its content, its input's name and its
/// input's content. It holds no name, since the folder may be passed on.
constexpr const char* kLedger = ".gst-sed";
constexpr std::array kLabelsExtensions{".txt", ".jsonl", ".tsv", ".txt", ".vtt", ".csv", ".selections.txt"};

struct Entry {
  std::string content, input_name, input_content;
};

std::string digest(std::string_view bytes) { return sha256(bytes).substr(0, 16); }

/// Of its size, its start and its middle.
std::string digest_of_file(const fs::path& path) {
  constexpr std::size_t kSample = 1 << 18;
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(path, absent);
  return digest(std::to_string(size) + read_part(path, kSample) + read_part(path, kSample, size / 2));
}

Entry entry_for(const fs::path& file, const Input& input) {
  std::error_code absent;
  const bool is_file = input.kind == Input::Kind::file;
  const std::string name =
      digest(is_file ? fs::weakly_canonical(input.address, absent).native() : input.name);
  return {input.is_live() ? "live" : digest_of_file(file), name,
          is_file ? digest_of_file(input.address) : name};
}

std::map<std::string, Entry> read_ledger(const fs::path& folder) {
  std::map<std::string, Entry> entries;
  std::ifstream lines(folder / kLedger);
  Entry entry;
  for (std::string name; lines >> name >> entry.content >> entry.input_name >> entry.input_content;)
    entries[name] = entry;
  return entries;
}

bool was_made_from(const fs::path& file, const Input& input, const Entry& then) {
  const Entry now = entry_for(file, input);
  const bool is_unchanged =
      then.content == now.content || (then.content == "live" && input.pace != Input::Pace::recording);
  return is_unchanged && (then.input_name == now.input_name || then.input_content == now.input_content);
}

/// The path from which an input's files take their name.
fs::path namesake_of(const Input& input) {
  if (input.kind == Input::Kind::file) return fs::absolute(input.address).lexically_normal();
  std::string name = input.name;
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == ':'; }, '_');
  return "/" + name + ".stream";
}

/// Files with equal stems keep the folders that tell them apart, and if need be their extensions.
std::vector<fs::path> tell_apart(const std::vector<Input*>& inputs) {
  std::vector<fs::path> paths;
  std::multiset<fs::path> stems;
  fs::path root = namesake_of(*inputs.front()).parent_path();
  for (const Input* input : inputs) {
    const fs::path& path = paths.emplace_back(namesake_of(*input));
    while (*path.lexically_relative(root).begin() == "..") root = root.parent_path();
    stems.insert(fs::path(path).replace_extension());
  }
  for (fs::path& path : paths) {
    if (stems.count(fs::path(path).replace_extension()) == 1) path.replace_extension();
    path = path.lexically_relative(root);
  }
  return paths;
}

void name_files(std::vector<Input>& inputs, std::string Input::* folder, fs::path Input::* file,
                const auto& extension_of) {
  std::map<std::string, std::map<fs::path, std::vector<Input*>>> folders;
  for (Input& input : inputs) {
    if (!(input.*folder).empty() && input.problem.empty() && input.kind != Input::Kind::log)
      folders[input.*folder][namesake_of(input).stem()].push_back(&input);
  }
  for (const auto& [path, by_stem] : folders) {
    const std::map<std::string, Entry> ledger = read_ledger(path);
    for (const std::vector<Input*>& namesakes : by_stem | std::views::values) {
      for (const auto& [input, stem] : std::views::zip(namesakes, tell_apart(namesakes))) {
        const std::string name = stem.native() + extension_of(*input);
        input->*file = fs::path(path) / name;
        const auto entry = ledger.find(digest(name));
        try {
          check_unnamed_output(input->*file,
                               entry != ledger.end() && was_made_from(input->*file, *input, entry->second));
        } catch (const Error& error) {
          input->problem = error.what();
        }
      }
    }
  }
}

}  // namespace

std::optional<Format> format_named_by(const fs::path& path) {
  for (const Format format : {Format::csv, Format::tsv, Format::jsonl, Format::vtt}) {
    if (has_extension(path, kLabelsExtensions[std::to_underlying(format)])) return format;
  }
  return std::nullopt;
}

Format labels_format_of(const Input& input) {
  return input.format.value_or(format_named_by(input.output).value_or(Format::audacity));
}

void name_own_files(std::vector<Input>& inputs) {
  name_files(inputs, &Input::scores_folder, &Input::scores_file, [](const Input&) { return ".tsv"; });
  name_files(inputs, &Input::labels_folder, &Input::labels_file, [](const Input& input) {
    return kLabelsExtensions[std::to_underlying(labels_format_of(input))];
  });
}

void claim(const fs::path& folder, const fs::path& file, const Input& input) {
  const Entry entry = entry_for(file, input);
  std::ofstream ledger(folder / kLedger, std::ios::app);
  ledger << std::format("{} {} {} {}\n", digest(file.lexically_relative(folder).native()), entry.content,
                        entry.input_name, entry.input_content)
         << std::flush;
  if (!ledger) fail_with_errno("write to", (folder / kLedger).native());
}

}  // namespace sed::tools
