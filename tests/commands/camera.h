#pragma once

#include <csignal>
#include <format>

#include "support/shell.h"

namespace sed::test {

inline constexpr const char* kALaw = "alawenc ! rtppcmapay";

/// An RTSP server on loopback that sends an endless low tone, and a picture.
class Camera {
 public:
  /// Without an encoder it sends only the picture. With a `certificate` it speaks TLS.
  explicit Camera(std::string encoder = kALaw, std::string password = "s3cret", std::string certificate = "")
      : encoder(std::move(encoder)), password(std::move(password)), certificate_(std::move(certificate)) {
    switch_on();
  }

  /// On the same port, with the settings as they are now.
  void switch_on() {
    const std::string sound =
        "audiotestsrc is-live=true freq=200 volume=0.1 ! audioconvert ! " + encoder + " name=pay1";
    switch_off();
    process_.emplace(std::format("exec test-camera {} '( videotestsrc is-live=true ! "
                                 "video/x-raw,format=I420,width=32,height=32,framerate=10/1 ! jpegenc ! "
                                 "rtpjpegpay name=pay0 {} )' '{}' {}",
                                 port_, encoder.empty() ? "" : sound, password, certificate_),
                     ".");
    EXPECT_TRUE(process_->wait_for("\n"));
    port_ = std::stoi(process_->so_far().out);
  }
  void switch_off() { process_.reset(); }
  /// Its connections stay open.
  void freeze() const { process_->signal(SIGSTOP); }

  std::string name() const {
    return std::format("{}://127.0.0.1:{}/live", certificate_.empty() ? "rtsp" : "rtsps", port_);
  }
  std::string uri() const { return uri(password); }
  std::string uri(const std::string& with) const {
    return name().insert(name().find("127"), "admin:" + with + "@");
  }

  std::string encoder, password;

 private:
  std::string certificate_;
  int port_ = 0;
  std::optional<Process> process_;
};

/// Writes `folder`/self.pem: a key and its self-signed certificate for 127.0.0.1.
inline fs::path write_certificate(const fs::path& folder) {
  EXPECT_THAT(run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
                  "-addext subjectAltName=IP:127.0.0.1 -keyout - >self.pem",
                  folder),
              Succeeds());
  return folder / "self.pem";
}

}  // namespace sed::test
