#include "gst-sed/options.h"

#include <CLI/CLI.hpp>
#include <thread>

#include "common/fail.h"
#include "common/table.h"
#include "config.h"
#include "events/formats.h"
#include "gst-sed/addresses.h"
#include "gst-sed/start_times.h"

namespace sed::tools {
namespace {

constexpr const char* kExamples =
    R"(An input is a media file, a folder, a URI (RTSP, HTTP), "mic" or "mic:ID".
With no input, a short demo runs.

Examples:
  gst-sed recording.mp3
  gst-sed --format tsv --output events.tsv recordings/
  gst-sed --class Dog --threshold Dog=0.7 --hold 2 mic
  gst-sed --class Dog --hold 30 --clips evidence --report dog.html recorder/
  gst-sed --config cameras.toml)";

enum class Type { text, number, list, flag };

struct Option {
  const char* key;
  Type type;
  const char* value;
  const char* summary;
};

// Each is a long option, and a key of the config file.
constexpr auto kOptions = std::to_array<Option>({
    {"model", Type::text, "MODEL", "default, small, precise, tag, audioset, or a model's folder"},
    {"class", Type::list, "LABEL", "Report only this class; repeatable"},
    {"threshold", Type::list, "[LABEL=]VALUE", "A class sounds above this score, from 0 to 1; repeatable"},
    {"hold", Type::list, "[LABEL=]SECONDS", "A shorter gap does not end an event; repeatable"},
    {"min-duration", Type::list, "[LABEL=]SECONDS", "A shorter sound gives no event; repeatable"},
    {"min-level", Type::list, "[LABEL=]DBFS", "A fainter sound gives no event; repeatable"},
    {"channel", Type::number, "N", "Listen to this channel only, counted from 0"},
    {"format", Type::text, "FORMAT", "text, jsonl, csv, tsv, raven, audacity or vtt"},
    {"output", Type::text, "FILE", "Write the events here: added to for live inputs, replaced for files"},
    {"labels", Type::text, "DIR", "Write each input's events to a file of its own"},
    {"scores", Type::text, "DIR", "Write each input's frame scores to DIR/<stem>.tsv"},
    {"plot", Type::text, "FILE.svg", "Draw the spectrogram, the scores and the events"},
    {"report", Type::text, "FILE.html", "Write a page of when, how often and how loud; implies --join"},
    {"clips", Type::text, "DIR", "Keep each event's audio as FLAC"},
    {"before", Type::number, "SECONDS", "Of a clip, before its sound (default: 5)"},
    {"after", Type::number, "SECONDS", "Of a clip, after its sound (default: 5)"},
    {"keep-days", Type::number, "DAYS", "Delete clips that were written longer ago"},
    {"keep-megabytes", Type::number, "MB", "Delete the oldest clips while they take more"},
    {"mqtt", Type::text, "URL", "Publish to mqtt://HOST or mqtts://HOST, with Home Assistant's discovery"},
    {"mqtt-ca", Type::text, "FILE", "The certificate that vouches for the broker (default: the system's)"},
    {"mqtt-id", Type::text, "NAME", "This machine's name in topics and sensors' ids"},
    {"start", Type::text, "TIME", "When the file began, as \"2026-12-14 22:30:00\""},
    {"timezone", Type::text, "ZONE", "As Europe/Berlin, for times that name none (default: the system's)"},
    {"join", Type::flag, "", "Hear files that follow each other by the clock as one stream"},
    {"status-interval", Type::number, "SECONDS", "Report a live input's status this often"},
    {"insecure", Type::flag, "", "Accept a camera's certificate unchecked, as a self-signed one needs"},
    {"live", Type::flag, "", "Use the live hop and look-ahead on files too; any HTTP address is a camera"},
    {"hop", Type::number, "SECONDS", "How often the window is scored"},
    {"lookahead", Type::number, "SECONDS", "How much later audio a score waits for"},
    {"device", Type::text, "DEVICE", "auto, cpu, cuda or cuda:N"},
    {"threads", Type::number, "N", "CPU threads for the model (default: one for each core)"},
    {"jobs", Type::number, "N", "Files open at once (default: two for each core)"},
});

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

BrokerSettings read_broker(const Table& t) {
  BrokerSettings broker{.user = t.text("mqtt-user", ""),
                        .password = t.text("mqtt-password", ""),
                        .ca_file = t.text("mqtt-ca", ""),
                        .id = t.text("mqtt-id", "")};
  const std::string url = t.text("mqtt", "");
  if (url.empty()) return {};
  Address address;
  try {
    address = Address::parse(url, broker.user, broker.password);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has no scheme then
  }
  if ((address.scheme != "mqtt" && address.scheme != "mqtts") || address.host.empty() ||
      address.rest.size() > 1)
    t.reject(
        "mqtt",
        R"(must be mqtt://HOST[:PORT] or mqtts://HOST[:PORT], with "mqtt-user" and "mqtt-password" apart)");
  broker.tls = address.scheme == "mqtts";
  if (!broker.tls && !broker.ca_file.empty()) t.reject("mqtt-ca", "needs an mqtts:// address");
  broker.user = address.user;
  broker.password = address.password;
  const std::size_t colon = address.host.ends_with(']') ? std::string::npos : address.host.rfind(':');
  broker.port = colon != std::string::npos ? std::stoi(address.host.substr(colon + 1))
                : broker.tls               ? 8883
                                           : 1883;
  if (broker.port < 1 || broker.port > 65535) t.reject("mqtt", "must have a port from 1 to 65535");
  broker.host = address.host.substr(0, colon);
  std::erase_if(broker.host, [](char letter) { return letter == '[' || letter == ']'; });
  return broker;
}

std::optional<UtcTime> read_start(const Table& t, const std::string& zone) {
  const std::vector<std::string> given = t.texts("start");  // TOML has times of its own, without quotes
  if (given.empty()) return std::nullopt;
  const Readings readings = read_time(given.back(), zone);
  if (!readings.doubt.empty())
    t.reject("start", "falls where the clocks change, and needs an offset such as +01:00");
  if (readings.times.empty()) t.reject("start", R"(must be a time such as "2026-12-14 22:30:00")");
  return readings.times.front();
}

Input read_input(const Table& t, const std::string& address) {
  const auto if_given = [&](const char* key, Range<double> range) {
    return t.has(key) ? std::optional(t.number(key, range)) : std::nullopt;
  };
  Input input{.model = t.text("model", "default"),
              .device = t.text("device", "auto"),
              .threads = t.integer("threads", {0, 1024}, 0),
              .channel = t.integer("channel", {-1, 63}, -1),
              .hop = if_given("hop", {0, 60}).transform(to_samples),
              .lookahead = if_given("lookahead", {0, 60}).transform(to_samples),
              .status_interval = to_samples(t.number("status-interval", {0, 1e6}, 0)),
              .classes = t.texts("class"),
              .thresholds = t.texts("threshold"),
              .holds = t.texts("hold"),
              .min_durations = t.texts("min-duration"),
              .min_levels = t.texts("min-level"),
              .live_settings = t.flag("live", false),
              .insecure = t.flag("insecure", false),
              .zone = t.text("timezone", ""),
              .scores_folder = t.text("scores", ""),
              .labels_folder = t.text("labels", ""),
              .plot = t.text("plot", ""),
              .report = t.text("report", ""),
              .clips_folder = t.text("clips", ""),
              .before = to_samples(t.number("before", {0, 60}, 5)),
              .after = to_samples(t.number("after", {0, 60}, 5)),
              .keep_days = if_given("keep-days", {1e-6, 36500}),
              .keep_megabytes = if_given("keep-megabytes", {1e-3, 1e9}),
              .broker = read_broker(t)};
  utc_offset({}, input.zone);  // an unknown zone is refused now
  input.start = read_start(t, input.zone);
  input.join = t.flag("join", !input.report.empty());
  input.output = t.text("output", input.labels_folder.empty() ? "-" : "");
  if (t.has("format"))
    input.format = static_cast<Format>(t.choice("format", {kFormatNames.begin(), kFormatNames.end()}));
  set_address(input, address, t.text("user", ""), t.text("password", ""));
  if (input.start && input.is_live()) t.reject("start", "is for recordings, and not for a live input");
  if (input.kind == Input::Kind::log && input.report.empty())
    input.problem = "A log is read only for --report.";
  return input;
}

/// A script that finds no files must not get the demo's events in their place.
Input read_demo(const Table& t, const std::string& config_file) {
  Input demo = read_input(t, "demo");
  demo.kind = Input::Kind::demo;
  std::error_code absent;
  const bool is_kept = demo.output != "-" || !demo.broker.host.empty() ||
                       std::filesystem::exists(demo.plot, absent) ||
                       !(demo.labels_folder + demo.scores_folder + demo.report + demo.clips_folder).empty();
  if (!config_file.empty()) fail("There is no input, here or in \"{}\".", config_file);
  if (is_kept) fail("There is no input. The demo only prints its events, or draws a new --plot.");
  return demo;
}

}  // namespace

Options read_options(int argc, char** argv) {
  CLI::App app("Hears what happens in audio, and reports each sound's onset and offset.", "gst-sed");
  app.footer(kExamples);
  app.set_version_flag("--version", "gst-sed " SED_VERSION);
  Options options;
  std::vector<std::string> addresses;
  app.add_option("input", addresses, "What to listen to")->type_name("");
  for (const Option& option : kOptions) {
    const std::string name = std::string("--") + option.key;
    CLI::Option* added =
        option.type == Type::flag ? app.add_flag(name) : app.add_option(name)->type_name(option.value);
    added->description(option.summary)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  app.add_option("--config", options.config_file, "Options, and an [[input]] table for each input")
      ->type_name("FILE.toml");
  app.add_flag("--list-mics", options.list_microphones, "List the capture devices");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) fail("{}. See gst-sed --help.", without_addresses(error.what()));
    std::exit(app.exit(error));  // NOLINT(concurrency-mt-unsafe): no other thread runs yet
  }

  const Table config = options.config_file.empty() ? Table() : Table::load(options.config_file);
  const Table general = to_table(app).over(config);
  options.jobs = general.integer("jobs", {1, 4096},
                                 2 * static_cast<int>(std::max(1U, std::thread::hardware_concurrency())));
  for (const Table& own : config.tables("input")) {
    Input& input = options.inputs.emplace_back(read_input(own.over(general), own.text("uri")));
    input.name = own.text("name", input.name);
    input.is_named = own.has("name");
    input.is_from_config = true;
  }
  for (const std::string& address : addresses) options.inputs.push_back(read_input(general, address));
  if (general.has("start") && options.inputs.size() > 1)
    general.reject("start", "is when one file began, but there are several inputs");
  if (options.inputs.empty() && !options.list_microphones)
    options.inputs.push_back(read_demo(general, options.config_file));
  for (int number = 1; Input& input : options.inputs) {
    if (input.name.empty()) input.name = std::format("input {}", number);
    input.origin = input.name;
    ++number;
  }
  if (!options.list_microphones) config.reject_unread();
  return options;
}

}  // namespace sed::tools
