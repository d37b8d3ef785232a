#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <span>
#include <vector>

namespace sed::nets {

/// The frames that a trunk's layers keep between calls, for a batch of streams. Each call takes the slots in
/// the same order.
class StreamState {
 public:
  struct Shape {
    std::int64_t frames = 0, bands = 0, channels = 0;

    std::int64_t size() const { return frames * bands * channels; }
    bool operator==(const Shape&) const = default;
  };
  /// For each slot. It is empty at the start of a stream.
  using Layout = std::vector<Shape>;
  /// One stream's slots.
  using Memory = std::vector<std::vector<float>>;

  /// On the CPU each stream's slots are read and written where they lie.
  StreamState(Layout layout, std::span<Memory* const> streams);
  /// A GPU has them end to end, in a row for each stream.
  StreamState(Layout layout, const at::Tensor& rows);

  const Layout& layout() const { return layout_; }
  /// The new rows, for a state that was made from rows.
  at::Tensor rows() const;

  /// With `more_follows` the input is not the newest, so no provisional frame is wanted.
  void begin_call(bool more_follows);
  bool more_follows() const { return more_follows_; }
  std::size_t take_slot();

  /// Nothing at the start of a stream.
  std::optional<std::int64_t> frames_in(std::size_t slot) const;
  /// [batch][frame][band][channel]; undefined at the start of a stream.
  at::Tensor recall(std::size_t slot) const;
  /// One stream's share of that, on the CPU.
  std::span<const float> recall(std::size_t slot, std::int64_t item) const { return (*streams_[item])[slot]; }
  /// Replaces a slot with the frames [first, end) of `x`.
  void keep(std::size_t slot, const at::Tensor& x, std::int64_t first, std::int64_t end);

 private:
  Layout layout_;
  std::span<Memory* const> streams_;
  std::vector<at::Tensor> batches_;  // for each slot, if there are no `streams_`
  std::size_t next_slot_ = 0;
  bool more_follows_ = false;
};

}  // namespace sed::nets
