#pragma once

#include <map>
#include <set>

#include "gst-sed/input.h"

namespace sed::tools {

struct Span {
  UtcTime begin, end;
};

struct Episode {
  struct Clip {
    std::string location;
    /// Where in it the episode begins.
    Samples at = 0;
  };

  /// The camera, or the folder of recordings.
  std::string source;
  /// Without an offset if a log stops before it.
  Event event;
  std::vector<Clip> clips;
  /// The rules for a log have left it out, or joined it to another.
  bool is_dropped = false;

  Samples length() const { return event.offset.value_or(event.onset) - event.onset; }
};

/// All that a report tells: what was heard, and when anything listened.
class Findings {
 public:
  struct Source {
    std::vector<Span> spans;
    /// Each a model and its settings, in words.
    std::set<std::string> setups;
    std::size_t files = 0, untimed_files = 0;
    Samples untimed = 0;
    std::vector<std::string> unread;
    /// The last of `spans` goes on.
    bool is_listening = false;
  };

  explicit Findings(std::string zone) : zone(std::move(zone)) {}

  static std::string source_of(const Input& input);
  /// Of a stream that is known only by its name.
  std::string source_of(const std::string& stream) const;

  void add(const std::string& source, const Event& event);
  void add(const StatusRecord& status);
  void add(const ClipRecord& clip);
  void add_recording(const Input& input, const std::string& model, bool was_heard, Samples length);
  bool has_heard() const { return has_heard_; }

  std::string zone;
  std::vector<Episode> episodes;
  std::map<std::string, Source> sources;

 private:
  /// The latest episode of each stream and id.
  std::map<std::pair<std::string, std::uint64_t>, std::size_t> latest_;
  bool has_heard_ = false;
};

}  // namespace sed::tools
