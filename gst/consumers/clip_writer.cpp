#include "consumers/clip_writer.h"

#include <mutex>

#include "common/fail.h"

namespace sed::gst {
namespace {

constexpr std::size_t kMostBytes = 64 << 20;

}  // namespace

struct ClipWriter::State {
  std::optional<ClipFile> file;  // belongs to the worker

  std::mutex mutex;  // guards all below
  Outcome outcome;
  std::string last_warning;

  /// The same trouble is told once, until a clip has been written again.
  void warn(const std::string& sentence) {
    const std::scoped_lock lock(mutex);
    if (std::exchange(last_warning, sentence) != sentence) outcome.warnings.push_back(sentence);
  }
};

ClipWriter::ClipWriter(const std::filesystem::path& folder)
    : folder_(folder), state_(std::make_shared<State>()), worker_("sed-clips", kMostBytes) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("Cannot make the folder \"{}\": {}.", folder.native(), error.message());
  const AtomicFile trial(folder / "clip.flac");
}

void ClipWriter::add(std::size_t bytes, std::move_only_function<void(State&)> job) {
  worker_.add(bytes, [state = state_, job = std::move(job)] mutable {
    try {
      job(*state);
    } catch (const std::exception& error) {
      state->file.reset();
      state->warn(error.what());
    }
  });
}

void ClipWriter::open(std::string name, ClipFormat format) {
  dropped_ = false;
  pending_ = [folder = folder_, name = std::move(name), format](State& state) {
    state.file.emplace(folder, name, format);
  };
}

void ClipWriter::write(std::vector<std::int32_t> samples, bool may_drop) {
  if (dropped_ || samples.empty()) return;
  if (may_drop && worker_.is_full()) {
    dropped_ = true;
    state_->warn("The disk of \"" + folder_.native() + "\" is too slow, so clips are left out.");
    if (!std::exchange(pending_, nullptr)) add(0, [](State& state) { state.file.reset(); });
    return;
  }
  if (pending_) add(0, std::exchange(pending_, nullptr));
  const std::size_t bytes = std::span(samples).size_bytes();
  add(bytes, [samples = std::move(samples)](State& state) {
    if (state.file) state.file->write(samples);
  });
}

void ClipWriter::close(ClipRecord record) {
  if (dropped_ || std::exchange(pending_, nullptr)) return;
  add(0, [record = std::move(record)](State& state) mutable {
    if (!state.file) return;
    record.location = state.file->commit();
    state.file.reset();
    const std::scoped_lock lock(state.mutex);
    state.outcome.clips.push_back(std::move(record));
    state.last_warning.clear();
  });
}

ClipWriter::Outcome ClipWriter::collect() {
  const std::scoped_lock lock(state_->mutex);
  return std::exchange(state_->outcome, {});
}

}  // namespace sed::gst
