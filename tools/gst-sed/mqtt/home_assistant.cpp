#include "gst-sed/mqtt/home_assistant.h"

#include <glib.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "common/files.h"
#include "common/text.h"
#include "config.h"
#include "events/formats.h"

namespace sed::tools {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::chrono::seconds kLevelInterval{10};  // Home Assistant stores each value

/// In the letters that discovery allows, and different for different texts.
std::string slug(const std::string& text) {
  std::string plain = text.substr(0, 64);
  std::ranges::replace_if(
      plain, [](char letter) { return g_ascii_isalnum(letter) == 0 && letter != '_' && letter != '-'; }, '_');
  return plain == text ? plain : plain + "_" + sha256(text).substr(0, 8);
}

/// Many machines keep the host name that they came with.
std::string this_machine() {
  const std::string id = read_part("/etc/machine-id", 64);
  return slug(g_get_host_name()) + (id.empty() ? "" : "-" + sha256("gst-sed" + id).substr(0, 6));
}

std::string config_topic(std::string_view component, const std::string& device, const std::string& sensor) {
  return std::format("homeassistant/{}/{}/{}/config", component, device, sensor);
}

std::string without_line_end(std::string line) {
  line.pop_back();
  return line;
}

}  // namespace

HomeAssistant::HomeAssistant(const BrokerSettings& settings, std::shared_ptr<Console> console)
    : machine_(settings.id.empty() ? this_machine() : slug(settings.id)),
      broker_(settings, std::move(console)) {}

void HomeAssistant::announce(const std::string& name, const std::vector<std::string>& labels) {
  Device& device = devices_[name];
  device.topic = std::format("gst-sed/{}/{}", machine_, slug(name));
  device.id = std::format("gst-sed_{}_{}", machine_, slug(name));
  device.labels = labels;
  if (!presence_.empty()) publish_sensors(name, device);
}

void HomeAssistant::start() {
  // A machine may run several processes, each with its own inputs and its own last will.
  const std::string process = sha256(joined(devices_ | std::views::keys, "\n")).substr(0, 8);
  presence_ = std::format("gst-sed/{}/process.{}/availability", machine_, process);
  Broker::Presence presence{.client_id = std::format("gst-sed-{}-{}", machine_, process),
                            .topic = presence_,
                            .birth_topic = "homeassistant/status"};
  for (auto& [name, device] : devices_) {
    broker_.set(device.topic + "/availability", "offline");
    publish_sensors(name, device);
    presence.own_topics.push_back(config_topic("binary_sensor", device.id, "+"));
    presence.own_topics.push_back(device.topic + "/sound/+");
  }
  broker_.connect(std::move(presence));
}

void HomeAssistant::publish_sensors(const std::string& name, Device& device) {
  const auto publish = [&](std::string_view component, const std::string& sensor, Json config) {
    config["availability"] =
        Json::array({{{"topic", presence_}}, {{"topic", device.topic + "/availability"}}});
    config["availability_mode"] = "all";
    config["device"] = {{"name", name},
                        {"identifiers", Json::array({device.id})},
                        {"model", "gst-sed"},
                        {"sw_version", SED_VERSION}};
    config["origin"] = {{"name", "gst-sed"}, {"sw_version", SED_VERSION}};
    broker_.set(config_topic(component, device.id, sensor),
                config.dump(-1, ' ', false, Json::error_handler_t::replace));
  };
  const auto state_topic = [&](const std::string& label) { return device.topic + "/sound/" + slug(label); };
  for (const std::string& label : std::exchange(device.announced, device.labels)) {
    if (std::ranges::contains(device.labels, label)) continue;
    broker_.set(config_topic("binary_sensor", device.id, slug(label)), "");
    broker_.set(state_topic(label), "");
  }
  for (const std::string& label : device.labels) {
    std::string readable = label;
    std::ranges::replace(readable, '_', ' ');
    broker_.set(state_topic(label), device.open[label] > 0 ? "ON" : "OFF");
    publish("binary_sensor", slug(label),
            {{"name", readable},
             {"unique_id", device.id + "_sound_" + slug(label)},
             {"device_class", "sound"},
             {"state_topic", state_topic(label)}});
  }
  publish("sensor", "level",
          {{"name", "Level"},
           {"unique_id", device.id + "_level"},
           {"state_topic", device.topic + "/level"},
           {"unit_of_measurement", "dBFS"},
           {"state_class", "measurement"},
           {"icon", "mdi:volume-high"}});
}

void HomeAssistant::report(const std::string& name, const Event& event) {
  Device& device = devices_.at(name);
  const int open = device.open[event.label] += event.offset ? -1 : 1;
  if (std::ranges::contains(device.labels, event.label))
    broker_.set(device.topic + "/sound/" + slug(event.label), open > 0 ? "ON" : "OFF");
  broker_.send(device.topic + "/event", without_line_end(format_record(event, Format::jsonl)));
}

void HomeAssistant::report(const std::string& name, const StatusRecord& status) {
  Device& device = devices_.at(name);
  const bool is_listening = status.state == "listening";
  if (is_listening && std::chrono::abs(status.time - device.level_at) >= kLevelInterval) {
    device.level_at = status.time;
    broker_.set(device.topic + "/level", std::format("{:.0f}", status.level));
  }
  broker_.set(device.topic + "/availability", is_listening ? "online" : "offline");
}

void HomeAssistant::report(const std::string& name, const ClipRecord& clip) {
  broker_.send(devices_.at(name).topic + "/event", without_line_end(format_record(clip, Format::jsonl)));
}

bool HomeAssistant::finish() {
  for (const Device& device : devices_ | std::views::values)
    broker_.set(device.topic + "/availability", "offline");
  return broker_.finish();
}

}  // namespace sed::tools
