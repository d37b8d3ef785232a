#pragma once

#include <format>

#include "support/shell.h"

namespace sed::test {

/// An RTSP server on loopback that sends an endless low tone, and a picture.
class Camera {
 public:
  explicit Camera(std::string encoder) : encoder_(std::move(encoder)) { switch_on(); }

  void switch_on() {
    process_.emplace(
        std::format("exec test-camera {} '( audiotestsrc is-live=true freq=200 volume=0.1 ! audioconvert ! "
                    "{} name=pay0"
                    " videotestsrc is-live=true ! video/x-raw,format=I420,width=32,height=32,framerate=2/1 ! "
                    "jpegenc ! rtpjpegpay name=pay1 )'",
                    port_, encoder_),
        ".");
    EXPECT_TRUE(process_->wait_for("\n"));
    port_ = std::stoi(process_->so_far().out);
  }
  void switch_off() { process_.reset(); }

  std::string name() const { return std::format("rtsp://127.0.0.1:{}/live", port_); }
  std::string uri(const std::string& password = "s3cret") const {
    return name().insert(7, "admin:" + password + "@");
  }

 private:
  std::string encoder_;
  int port_ = 0;
  std::optional<Process> process_;
};

}  // namespace sed::test
