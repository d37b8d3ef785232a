#pragma once

#include <format>

#include "support/shell.h"

namespace sed::test {

/// An MQTT broker on loopback that wants the user "gst-sed" with the password "secret". It forgets everything
/// when it is switched off.
class Mosquitto {
 public:
  /// With a `certificate` it speaks TLS.
  explicit Mosquitto(const std::string& certificate = "")
      : port_(run(R"(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); )"
                  R"(print(s.getsockname()[1], end="")')")
                  .out) {
    home_.write("broker.conf",
                std::format("user root\nlistener {} 127.0.0.1\npassword_file passwords\n", port_) +
                    (certificate.empty() ? "" : std::format("certfile {0}\nkeyfile {0}\n", certificate)));
    EXPECT_THAT(run("mosquitto_passwd -b -c passwords gst-sed secret", home_.path()), Succeeds());
    switch_on();
  }

  void switch_on() {
    process_.emplace("PATH=$PATH:/usr/sbin exec mosquitto -c broker.conf", home_.path());
    EXPECT_TRUE(process_->wait_for("running"));
  }
  void switch_off() { process_.reset(); }

  std::string address() const { return "127.0.0.1:" + port_; }
  /// The start of a command line for mosquitto_sub or mosquitto_pub.
  std::string client(const std::string& program) const {
    return std::format("exec {} -h 127.0.0.1 -p {} -u gst-sed -P secret ", program, port_);
  }

 private:
  Scratch home_;
  std::string port_;
  std::optional<Process> process_;
};

}  // namespace sed::test
