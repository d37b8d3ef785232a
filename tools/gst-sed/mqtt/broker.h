#pragma once

#include <thread>

#include "gst-sed/console.h"

namespace sed::tools {

/// A connection to an MQTT broker that a thread of its own keeps up. No call waits for the network but
/// finish().
class Broker {
 public:
  struct Presence {
    std::string client_id;
    /// It is "online" once all states are out, and "offline" by the last will.
    std::string topic;
    /// All states are sent again when this one says "online".
    std::string birth_topic;
    /// Whatever is retained under these, and is not one of the states, is left from earlier and is deleted.
    std::vector<std::string> own_topics;
  };

  Broker(BrokerSettings settings, std::shared_ptr<Console> console);
  Broker(const Broker&) = delete;
  Broker& operator=(const Broker&) = delete;
  ~Broker();

  void connect(Presence presence);

  /// A state is retained. After an outage only its present value is sent. An empty one is deleted.
  void set(const std::string& topic, const std::string& value);
  /// An event waits through an outage, unless too many do.
  void send(const std::string& topic, const std::string& payload);

  /// Throws if the broker refused the first connection.
  void check() const;
  /// Sends what waits, for as long as the broker takes it. Returns false, having said so, if events were
  /// lost.
  bool finish();

 private:
  class Client;
  std::shared_ptr<Client> client_;
  std::thread thread_;
};

}  // namespace sed::tools
