// gst-sed: runs a pipeline for each input, and writes what they hear.

#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <print>

#include "config.h"
#include "elements/elements.h"
#include "gst-sed/microphones.h"
#include "gst-sed/session.h"

namespace sed::tools {
namespace {

/// A camera takes about ten descriptors, and the usual soft limit is 1024.
void allow_many_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int run(int argc, char** argv) {
  // A write that fails says so, and there is nothing to reload yet.
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGUSR1}) std::signal(signal, SIG_IGN);
  const Options options = read_options(argc, argv);
  allow_many_descriptors();
  gst_init(nullptr, nullptr);
  gst_plugin_register_static(GST_VERSION_MAJOR, GST_VERSION_MINOR, "sed-built-in", "Sound event detection",
                             gst::register_elements, SED_VERSION, "MIT/X11", "gst-sed", "gst-sed",
                             "Unknown package origin");
  if (options.list_microphones) {
    std::print("{}", list_microphones());
    return 0;
  }
  return Session(options).run();
}

}  // namespace
}  // namespace sed::tools

int main(int argc, char** argv) try {
  const int status = sed::tools::run(argc, argv);
  // LibTorch's static destructors would take as long as five minutes of audio.
  std::fflush(nullptr);
  std::quick_exit(status);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gst-sed: %s\n", error.what());
  return 1;
}
