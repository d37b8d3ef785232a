// Prints the sounds in raw audio (mono 32-bit floats at 16 kHz) on standard input, without GStreamer.
//
// c++ -std=c++20 library.cpp -o example-library $(pkg-config --cflags --libs sedcore)
// arecord -q -t raw -f FLOAT_LE -r 16000 | ./example-library

#include <sed/detector.h>
#include <sed/error.h>

#include <array>
#include <cstdio>

int main() try {
  sed::Detector detector(sed::Engine::open("default"));
  const auto print = [&](const std::vector<sed::Event>& events) {
    for (const sed::Event& event : events) {
      std::printf("%s %s at %.2f s\n", detector.label(event).c_str(), event.offset ? "ends" : "starts",
                  sed::to_seconds(event.offset.value_or(event.onset)));
      std::fflush(stdout);
    }
  };
  std::array<float, 320> samples{};
  while (const std::size_t count = std::fread(samples.data(), sizeof(float), samples.size(), stdin)) {
    print(detector.push({samples.data(), count}));
  }
  print(detector.drain());
} catch (const sed::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
