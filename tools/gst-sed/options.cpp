#include "gst-sed/options.h"

#include <CLI/CLI.hpp>
#include <thread>

#include "common/fail.h"
#include "common/table.h"
#include "config.h"
#include "gst-sed/addresses.h"

namespace sed::tools {
namespace {

constexpr const char* kExamples =
    R"(An input is a media file, a folder, a URI (RTSP, HTTP), "mic" or "mic:ID".
With no input, a short demo runs.

Examples:
  gst-sed recording.mp3
  gst-sed --format tsv --output events.tsv recordings/
  gst-sed --class Dog --threshold Dog=0.7 --hold 2 mic
  gst-sed --config cameras.toml --format jsonl)";

enum class Type { text, number, list, flag };

struct Option {
  const char* key;
  Type type;
  const char* value;
  const char* summary;
};

// Each is a long option, and a key of the config file.
constexpr std::array<Option, 17> kOptions{{
    {"model", Type::text, "MODEL", "default, small, precise, tag, audioset, or a model's folder"},
    {"class", Type::list, "LABEL", "Report only this class; repeatable"},
    {"threshold", Type::list, "[LABEL=]VALUE", "A class sounds above this score, from 0 to 1; repeatable"},
    {"hold", Type::number, "SECONDS", "A shorter gap does not end an event"},
    {"min-duration", Type::number, "SECONDS", "A shorter sound gives no event"},
    {"channel", Type::number, "N", "Listen to this channel only, counted from 0"},
    {"format", Type::text, "FORMAT", "text, jsonl, tsv, audacity or vtt"},
    {"output", Type::text, "FILE", "Write the events here: added to for live inputs, replaced for files"},
    {"scores", Type::text, "DIR", "Write each input's frame scores to DIR/<stem>.tsv"},
    {"plot", Type::text, "FILE.svg", "Draw the spectrogram, the scores and the events"},
    {"status-interval", Type::number, "SECONDS", "Report a live input's status this often"},
    {"live", Type::flag, "", "Use the live hop and look-ahead on files too, and reconnect to HTTP streams"},
    {"hop", Type::number, "SECONDS", "How often the window is scored"},
    {"lookahead", Type::number, "SECONDS", "How much later audio a score waits for"},
    {"device", Type::text, "DEVICE", "auto, cpu, cuda or cuda:N"},
    {"threads", Type::number, "N", "CPU threads for the model (default: one for each core)"},
    {"jobs", Type::number, "N", "Files open at once (default: two for each core)"},
}};

/// The command line's options as TOML, so that one reader serves them and the config file.
Table to_table(const CLI::App& app) {
  Table table = Table::parse("", "command line");
  for (const Option& option : kOptions) {
    const std::vector<std::string>& given = app.get_option(std::string("--") + option.key)->results();
    if (given.empty()) continue;
    if (option.type == Type::text) table.set_text(option.key, given.back());
    if (option.type == Type::list) table.set_texts(option.key, given);
    if (option.type == Type::flag) table.assign(std::format("{}=true", option.key));
    if (option.type == Type::number) {
      table.assign(
          std::format("{}={}{}", option.key, given.back().starts_with('.') ? "0" : "", given.back()));
    }
  }
  return table;
}

Input read_input(const Table& t, const std::string& address) {
  constexpr Range<double> kTime{0, 1e6};
  const auto if_given = [&](const char* key) {
    return t.has(key) ? std::optional(t.number(key, {0, 60})) : std::nullopt;
  };
  Input input{.model = t.text("model", "default"),
              .device = t.text("device", "auto"),
              .threads = t.integer("threads", {0, 1024}, 0),
              .channel = t.integer("channel", {-1, 63}, -1),
              .hop = if_given("hop"),
              .lookahead = if_given("lookahead"),
              .hold = t.number("hold", kTime, 0),
              .min_duration = t.number("min-duration", kTime, 0),
              .status_interval = t.number("status-interval", kTime, 0),
              .classes = t.texts("class"),
              .thresholds = t.texts("threshold"),
              .live_settings = t.flag("live", false),
              .format = static_cast<Format>(t.choice("format", {"text", "jsonl", "tsv", "audacity", "vtt"})),
              .output = t.text("output", "-"),
              .scores_folder = t.text("scores", ""),
              .plot = t.text("plot", "")};
  set_address(input, address);
  return input;
}

}  // namespace

Options read_options(int argc, char** argv) {
  CLI::App app("Hears what happens in audio, and reports each sound's onset and offset.", "gst-sed");
  app.footer(kExamples);
  app.set_version_flag("--version", "gst-sed " SED_VERSION);
  Options options;
  std::vector<std::string> addresses;
  std::string config_file;
  app.add_option("input", addresses, "What to listen to")->type_name("");
  for (const Option& option : kOptions) {
    const std::string name = std::string("--") + option.key;
    CLI::Option* added =
        option.type == Type::flag ? app.add_flag(name) : app.add_option(name)->type_name(option.value);
    added->description(option.summary)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  app.add_option("--config", config_file, "Options, and an [[input]] table for each input")
      ->type_name("FILE.toml");
  app.add_flag("--list-mics", options.list_microphones, "List the capture devices");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) fail("{}. See gst-sed --help.", without_secrets(error.what(), ""));
    std::exit(app.exit(error));  // NOLINT(concurrency-mt-unsafe): no other thread runs yet
  }

  const Table config = config_file.empty() ? Table() : Table::load(config_file);
  const Table general = to_table(app).over(config);
  options.jobs = general.integer("jobs", {1, 4096},
                                 2 * static_cast<int>(std::max(1U, std::thread::hardware_concurrency())));
  for (const Table& own : config.tables("input")) {
    Input& input = options.inputs.emplace_back(read_input(own.over(general), own.text("uri")));
    input.name = own.text("name", input.name);
  }
  for (const std::string& address : addresses) options.inputs.push_back(read_input(general, address));
  if (options.inputs.empty()) {
    Input& demo = options.inputs.emplace_back(read_input(general, "demo"));
    demo.kind = Input::Kind::demo;
  }
  config.reject_unread();
  return options;
}

}  // namespace sed::tools
