#include "gst-sed/report/findings.h"

#include <format>

#include "common/files.h"
#include "gst-sed/rules.h"

namespace sed::tools {
namespace {

std::string setup_of(const std::string& model, const std::string& settings) {
  return std::format("Model \"{}\"; {}", model, settings);
}

std::string folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path().native() : "Recordings";
}

}  // namespace

std::string Findings::source_of(const Input& input) {
  const bool is_loose_file = input.kind == Input::Kind::file && !input.is_named && input.origin == input.name;
  if (is_loose_file) return folder_of(input.name);
  return input.origin.size() > 1 && input.origin.ends_with('/') ? folder_of(input.origin) : input.origin;
}

std::string Findings::source_of(const std::string& stream) const {
  return sources.contains(stream) || !has_media_extension(stream) ? stream : folder_of(stream);
}

void Findings::add(const std::string& source, const Event& event) {
  has_heard_ = true;
  Source& heard_by = sources[source];
  if (heard_by.is_listening && event.began)
    heard_by.spans.back().end = std::max(heard_by.spans.back().end, *event.time());
  const auto [latest, is_new] = latest_.try_emplace({event.stream, event.id}, episodes.size());
  // Ids begin again with each run.
  if (is_new || !event.offset || episodes[latest->second].event.offset ||
      episodes[latest->second].event.label != event.label) {
    latest->second = episodes.size();
    episodes.push_back({.source = source});
  }
  episodes[latest->second].event = event;
}

void Findings::add(const StatusRecord& status) {
  has_heard_ = true;
  Source& source = sources[status.stream];
  // A run's first status names its model. The run before it listened only until it was last heard from.
  if (!status.model.empty()) {
    source.setups.insert(setup_of(status.model, status.settings));
    source.is_listening = false;
  }
  if (source.is_listening) source.spans.back().end = std::max(source.spans.back().end, status.time);
  const bool is_listening = status.state == "listening";
  if (!std::exchange(source.is_listening, is_listening) && is_listening)
    source.spans.push_back({status.time, status.time});
}

void Findings::add(const ClipRecord& clip) {
  for (const std::uint64_t id : clip.ids) {
    const auto latest = latest_.find({clip.stream, id});
    if (latest == latest_.end()) continue;
    Episode& episode = episodes[latest->second];
    episode.clips.push_back({clip.location, std::max<Samples>(0, episode.event.onset - clip.onset)});
  }
}

void Findings::add_recording(const Input& input, const std::string& model, bool was_heard, Samples length) {
  Source& source = sources[source_of(input)];
  if (!was_heard) return source.unread.push_back(input.name);
  has_heard_ = true;
  source.setups.insert(setup_of(model, describe_settings(input)));
  ++source.files;
  if (input.start) return source.spans.push_back({*input.start, *input.start + to_duration(length)});
  ++source.untimed_files;
  source.untimed += length;
}

}  // namespace sed::tools
