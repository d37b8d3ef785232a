#pragma once

#include "gst-sed/mqtt/broker.h"

namespace sed::tools {

/// What is published to one broker: each input as a device that Home Assistant discovers, and its events.
class HomeAssistant {
 public:
  HomeAssistant(const BrokerSettings& settings, std::shared_ptr<Console> console);

  /// Gives a device these sensors, and no others. Each device must be named before start().
  void announce(const std::string& name, const std::vector<std::string>& labels);
  void start();

  void report(const std::string& name, const Event& event);
  void report(const std::string& name, const StatusRecord& status);
  void report(const std::string& name, const ClipRecord& clip);

  void check() const { broker_.check(); }
  bool finish();

 private:
  struct Device {
    /// Its topics begin with the one, and its sensors' ids with the other.
    std::string topic, id;
    std::vector<std::string> labels, announced;
    /// How many events of each label are open.
    std::map<std::string, int> open;
    UtcTime level_at;
  };

  void publish_sensors(const std::string& name, Device& device);

  std::string machine_, presence_;
  std::map<std::string, Device> devices_;
  Broker broker_;
};

}  // namespace sed::tools
