// What a GPU's memory offers for timing on the device itself.
#pragma once

#include <cstddef>

namespace collbench::detail {

/// `rows` stretches of memory, each `stride` bytes after the one before.
struct strided_bytes {
  std::byte* first = nullptr;
  std::size_t bytes = 0;
  std::size_t stride = 0;
  std::size_t rows = 0;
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

  /// Queues the inversion of every bit.
  virtual void invert(void* stream, const strided_bytes& memory) = 0;
  /// Queues work that pushes all else out of the last cache.
  virtual void empty_cache(void* stream) = 0;
  virtual void synchronise(void* stream) = 0;
};

}  // namespace collbench::detail
