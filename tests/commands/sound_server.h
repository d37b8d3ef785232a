#pragma once

#include "support/shell.h"

namespace sed::test {

/// A PulseAudio server of the test's own, whose default source "room.monitor" hears what is played to it.
class SoundServer {
 public:
  SoundServer() { start(); }

  void start() {
    fs::remove(home_ / "socket");
    process_.emplace(environment() +
                         "HOME=$PWD XDG_RUNTIME_DIR=$PWD exec pulseaudio -n --exit-idle-time=-1 "
                         "--disable-shm --use-pid-file=no"
                         " -L \"module-native-protocol-unix auth-anonymous=1 socket=$PWD/socket\""
                         " -L 'module-null-sink sink_name=room norewinds=1'",
                     home_.path());
    EXPECT_TRUE(
        eventually([&] { return run(environment() + "pactl set-default-source room.monitor").status == 0; }));
  }
  void kill() { process_.reset(); }

  /// Shell commands that lead clients to it.
  std::string environment() const {
    return "export PULSE_SERVER=unix:" + (home_ / "socket").native() +
           " PULSE_COOKIE=" + (home_ / "cookie").native() + "; ";
  }

 private:
  Scratch home_;
  std::optional<Process> process_;
};

}  // namespace sed::test
