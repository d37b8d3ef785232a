#include "gst-sed/plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "audio/find.h"
#include "common/fail.h"
#include "common/files.h"
#include "gst-sed/output_folder.h"
#include "gst-sed/sequence.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

void add_folder(const Input& folder, std::vector<Input>& inputs, Console& console) {
  audio::Found found = audio::find_recordings(folder.address);
  // An earlier run's clips would count each sound twice.
  std::error_code absent;
  if (!fs::equivalent(folder.address, folder.clips_folder, absent)) {
    std::erase_if(found.files, [&](const fs::path& file) {
      return fs::equivalent(file.parent_path(), folder.clips_folder, absent);
    });
  }
  if (folder.start && found.files.size() > 1)
    fail("--start is when one file began, but \"{}\" holds several.", folder.name);
  const std::size_t first = inputs.size();
  const auto add = [&](const fs::path& path) -> Input& {
    Input& input = inputs.emplace_back(folder);
    input.address = input.name = path;
    input.is_named = false;
    return input;
  };
  for (const audio::LeftOut& item : found.left_out) {
    if (item.is_fault) add(item.path).problem = item.reason;
    if (!item.is_fault) console.note(std::format("{}: Left out. {}", item.path.native(), item.reason));
  }
  for (const fs::path& file : found.files) add(file);
  if (inputs.size() == first) inputs.emplace_back(folder).problem = "The folder holds no media files.";
}

/// Events are told apart by their stream's name.
void make_names_unique(std::vector<Input>& inputs) {
  std::set<std::string> taken;
  for (const Input& input : inputs) {
    if (input.is_named && !taken.insert(input.name).second)
      fail("Two inputs have the name \"{}\".", input.name);
  }
  for (Input& input : inputs) {
    const std::string name = input.name;
    for (int number = 2; !input.is_named && !taken.insert(input.name).second; ++number)
      input.name = std::format("{} #{}", name, number);
    if (input.origin == name) input.origin = input.name;
  }
}

void check_outputs(const std::vector<Input>& inputs, const std::string& config_file) {
  std::vector<fs::path> read{config_file};
  for (const Input& input : inputs) {
    if (input.kind == Input::Kind::file || input.kind == Input::Kind::log) read.emplace_back(input.address);
  }
  struct Use {
    const Input* input;
    std::string_view option;
  };
  std::map<fs::path, Use> uses;
  const auto use = [&](const fs::path& file, const Input& input, std::string_view option) {
    if (file.empty()) return;
    std::error_code absent;
    const fs::path place = file == "-" ? file : fs::weakly_canonical(fs::absolute(file), absent);
    const auto [first, is_first] = uses.emplace(absent ? file : place, Use{&input, option});
    if (is_first && file != "-" && !option.empty()) check_output(file, read);
    if (is_first && option != "output" && is_live_log(file) && !option.empty())
      fail("The output \"{}\" would overwrite a log.", file.native());
    if (is_first) return;
    const Input& other = *first->second.input;
    const bool is_shared = option == "output" || option == "report" || (option == "plot" && input.follows);
    if (!is_shared || first->second.option != option || (option == "output" && other.output != input.output))
      fail("Two outputs would be written to \"{}\".", file.native());
    if (option != "output") return;
    if (other.format != input.format) fail("Two inputs write different formats to \"{}\".", file.native());
    const std::optional<Format> format = input.format ? input.format : format_named_by(file);
    if (format == Format::audacity || format == Format::vtt)
      fail("The formats audacity and vtt do not name their input, so they take only one. See --labels.");
  };
  for (const Input& input : inputs) {
    use(input.report, input, "report");
    if (input.kind == Input::Kind::log) continue;
    use(input.output, input, "output");
    use(input.plot, input, "plot");
    use(input.scores_file, input, "");
    use(input.labels_file, input, "");
  }
}

}  // namespace

std::vector<Input> plan(const Options& options, Console& console) {
  std::vector<Input> inputs;
  for (const Input& input : options.inputs) {
    std::error_code reported_in_its_turn;
    if (input.kind == Input::Kind::file && fs::is_directory(input.address, reported_in_its_turn)) {
      add_folder(input, inputs, console);
    } else {
      inputs.push_back(input);
    }
  }
  make_names_unique(inputs);
  put_in_sequence(inputs, console);
  name_own_files(inputs);
  check_outputs(inputs, options.config_file);
  // An input that failed in planning takes its turn alone.
  for (std::size_t i = 1; i < inputs.size(); ++i)
    inputs[i].follows &= inputs[i].problem.empty() && inputs[i - 1].problem.empty();
  return inputs;
}

}  // namespace sed::tools
