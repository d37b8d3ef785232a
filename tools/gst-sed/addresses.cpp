#include "gst-sed/addresses.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/fail.h"
#include "glue/handles.h"

namespace sed::tools {
namespace fs = std::filesystem;
namespace {

using gst::own;

bool has_media_extension(const fs::path& path) {
  constexpr std::string_view kExtensions =
      " .3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .caf .flac .flv .m2ts .m4a .m4b .m4v .mka "
      ".mkv .mov .mp2 .mp3"
      " .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .rf64 .spx .ts .w64 .wav .webm .wma .wmv .wv ";
  return kExtensions.find(std::format(" {} ", own(g_ascii_strdown(path.extension().c_str(), -1)).get())) !=
         std::string_view::npos;
}

std::vector<fs::path> media_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end;
       entry != end; ++entry) {
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (has_media_extension(entry->path()) && !entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

/// The path from which an input's scores file takes its name.
fs::path scores_path(const Input& input) {
  if (input.kind == Input::Kind::file) return fs::absolute(input.address).lexically_normal();
  std::string name = input.name;
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == ':'; }, '_');
  return "/" + name + ".stream";
}

/// Files with equal stems keep the folders that tell them apart, and if need be their extensions.
void name_scores_files(const std::vector<Input*>& namesakes) {
  fs::path root = scores_path(*namesakes.front()).parent_path();
  for (const Input* input : namesakes) {
    while (*scores_path(*input).lexically_relative(root).begin() == "..") root = root.parent_path();
  }
  std::multiset<fs::path> stems;
  for (const Input* input : namesakes) stems.insert(scores_path(*input).replace_extension());
  for (Input* input : namesakes) {
    fs::path path = scores_path(*input);
    if (stems.count(fs::path(path).replace_extension()) == 1) path.replace_extension();
    input->scores_file = (input->scores_folder / path.lexically_relative(root)).native() + ".tsv";
  }
}

void check_outputs(const std::vector<Input>& inputs) {
  std::map<std::string, const Input*> writers;
  for (const Input& input : inputs) {
    const auto [first, is_first] = writers.emplace(input.output, &input);
    const bool nameless = input.format == Format::audacity || input.format == Format::vtt;
    if (!is_first && first->second->format != input.format)
      fail("Two inputs write different formats to \"{}\".", input.output);
    if (!is_first && nameless)
      fail("The formats audacity and vtt do not name their input, so they take only one.");
    for (const std::string& file : {input.plot, input.scores_file}) {
      if (!file.empty() && !writers.emplace(file, &input).second)
        fail("Two outputs would be written to \"{}\".", file);
    }
  }
  for (const auto& [file, writer] : writers) {
    std::error_code absent;
    const auto is_it = [&, &file = file](const Input& input) {
      return fs::equivalent(file, input.address, absent);
    };
    if (has_media_extension(file) ||
        (file != writer->scores_file && fs::exists(file, absent) && std::ranges::any_of(inputs, is_it))) {
      fail("The output \"{}\" would overwrite a recording, or look like one.", file);
    }
  }
}

void replace_all(std::string& text, const std::string& part, std::string_view with) {
  for (std::size_t at = 0; !part.empty() && (at = text.find(part, at)) != std::string::npos;
       at += with.size()) {
    text.replace(at, part.size(), with);
  }
}

/// Up to the last "@", since people paste passwords with "@" and "/" in them.
std::string credentials_of(const std::string& uri) {
  const std::size_t begin = uri.find("://") + 3;
  const std::size_t end = uri.rfind('@');
  return end != std::string::npos && end > begin ? uri.substr(begin, end + 1 - begin) : "";
}

std::string public_part(std::string uri) {
  const std::string credentials = credentials_of(uri);
  uri.erase(uri.find("://") + 3, credentials.size());
  // Some cameras take their password in the path, as in /user=admin&password=secret&channel=1.
  return uri.substr(0, std::min({uri.find_first_of("?#;"), uri.find("password="), uri.find("pwd=")}));
}

}  // namespace

bool Input::is_live() const {
  // Over HTTP, an address may be a file's or a camera's. With --live the user says which.
  return kind == Kind::microphone || (kind == Kind::uri && (live_settings || !address.starts_with("http")));
}

void set_address(Input& input, const std::string& address) {
  input.address = input.name = address;
  if (address == "mic" || address.starts_with("mic:")) {
    input.kind = Input::Kind::microphone;
    input.address = address.substr(std::min<std::size_t>(4, address.size()));
  } else if (const auto path = own(g_filename_from_uri(address.c_str(), nullptr, nullptr))) {
    input.address = input.name = path.get();
  } else if (address.find("://") != std::string::npos && own(g_uri_parse_scheme(address.c_str()))) {
    input.kind = Input::Kind::uri;
    input.name = public_part(address);
  }
}

std::string without_secrets(std::string text, const std::string& uri) {
  if (uri.find("://") != std::string::npos) {
    replace_all(text, uri, public_part(uri));
    replace_all(text, credentials_of(uri), "");
  }
  for (std::size_t at = 0; (at = text.find("://", at)) != std::string::npos; at += 3) {
    const std::string rest = text.substr(at, text.find_first_of(" \n\"'", at) - at);
    text.replace(at, rest.size(), public_part(rest));
  }
  return text;
}

std::vector<Input> expand(const std::vector<Input>& inputs) {
  std::vector<Input> expanded;
  for (const Input& input : inputs) {
    std::error_code unreadable;
    const bool is_folder = input.kind == Input::Kind::file && fs::is_directory(input.address, unreadable);
    const std::vector<fs::path> files = is_folder ? media_files_in(input.address) : std::vector<fs::path>();
    if (files.empty()) expanded.push_back(input);
    for (const fs::path& file : files) {
      Input& one = expanded.emplace_back(input);
      one.address = one.name = file;
    }
  }
  std::map<std::pair<std::string, fs::path>, std::vector<Input*>> by_stem;
  for (Input& input : expanded) {
    if (!input.scores_folder.empty())
      by_stem[{input.scores_folder, scores_path(input).stem()}].push_back(&input);
  }
  for (const auto& entry : by_stem) name_scores_files(entry.second);
  check_outputs(expanded);
  return expanded;
}

}  // namespace sed::tools
