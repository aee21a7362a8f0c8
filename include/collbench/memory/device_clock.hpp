// What a GPU's memory offers for timing on the device itself.
#pragma once

#include <collbench/detail/util/hash.hpp>
#include <cstddef>

namespace collbench::detail {

/// Flips bits in `rows` stretches of memory, each `stride` bytes after the one before. A second one undoes
/// it.
struct scrambling {
  std::byte* first = nullptr;
  std::size_t bytes = 0;
  std::size_t stride = 0;
  std::size_t rows = 0;
  std::uint64_t rank = 0;

  /// The bits differ from place to place and from rank to rank, or a copy of scrambled bytes would come
  /// right.
  constexpr void apply(std::size_t row, std::size_t byte) const {
    const std::size_t at = row * stride + byte;
    first[at] ^= static_cast<std::byte>(mix(mix(0, rank), at) % 255 + 1);
  }
};

/// A `stream` is what a transport's stream() returns.
class device_clock {
 public:
  device_clock() = default;
  device_clock(const device_clock&) = delete;
  device_clock& operator=(const device_clock&) = delete;
  virtual ~device_clock() = default;

  /// The step of its readings, in seconds.
  [[nodiscard]] virtual double tick() const = 0;

  /// Keeps what is queued next from running until release(). After `patience` seconds the hold gives up, so
  /// that nothing can wait behind it for ever.
  virtual void hold(void* stream, double patience) = 0;
  /// Whether the stream has come to the hold. Until then, a release would take effect late.
  [[nodiscard]] virtual bool reached_hold() const = 0;
  virtual void release() = 0;

  /// These two queue a reading of the clock.
  virtual void start(void* stream) = 0;
  virtual void stop(void* stream) = 0;

  /// Waits for the second reading, and returns the seconds between the two.
  virtual double elapsed() = 0;
  /// After elapsed(). What it returned then includes the host's delays.
  [[nodiscard]] virtual bool gave_up() const = 0;

  virtual void scramble(void* stream, const scrambling& memory) = 0;
  /// Queues work that pushes all else out of the last cache.
  virtual void empty_cache(void* stream) = 0;
  virtual void synchronise(void* stream) = 0;
};

}  // namespace collbench::detail
