// How buffers are written from stored values, and held against a stored reference. A stream is longer than
// its buffer, and each sample takes its window from another place in it.
#pragma once

#include <bit>
#include <collbench/memory/pattern.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace collbench::detail {

/// Which of a stream's windows a salt picks. `positions` is a prime, so that consecutive salts visit them
/// all.
constexpr std::size_t window_position(std::size_t positions, std::uint32_t salt) {
  return salt * (positions * 5 / 8) % positions;
}

/// A float of one or two bytes, in the terms that turn it into a double.
struct narrow_format {
  unsigned shift = 0;         ///< That puts its fraction where a double has it.
  double scale = 1;           ///< Makes up for the two biases.
  std::uint64_t largest = 0;  ///< The bits of the largest finite number.
};

/// A narrow float that is not finite becomes NaN.
template <std::unsigned_integral Word>
constexpr double value_of(Word bits, const narrow_format& format) {
  if constexpr (sizeof(Word) == 8) {
    return std::bit_cast<double>(bits);
  } else if constexpr (sizeof(Word) == 4) {
    return std::bit_cast<float>(bits);
  } else {
    constexpr unsigned sign_at = 8 * sizeof(Word) - 1;
    const std::uint64_t magnitude = bits % (1U << sign_at);
    const std::uint64_t sign = std::uint64_t{bits} >> sign_at << 63U;
    return std::bit_cast<double>(magnitude > format.largest ? ~std::uint64_t{0}
                                                            : sign | magnitude << format.shift) *
           format.scale;
  }
}

/// The bits of the nearest float of that width. Beyond its range, that is one which is not finite.
template <std::unsigned_integral Word>
constexpr Word rounded_to(double value, const narrow_format& format) {
  if constexpr (sizeof(Word) == 8) {
    return std::bit_cast<Word>(value);
  } else if constexpr (sizeof(Word) == 4) {
    return std::bit_cast<Word>(static_cast<float>(value));
  } else {
    const auto bits = std::bit_cast<std::uint64_t>(value * (1 / format.scale));
    const std::uint64_t magnitude =
        ((bits << 1U >> 1U) + (std::uint64_t{1} << (format.shift - 1))) >> format.shift;
    return static_cast<Word>(bits >> 63U << (8 * sizeof(Word) - 1) |
                             (magnitude > format.largest ? format.largest + 1 : magnitude));
  }
}

/// Also true for NaN. It compares bits, so that -ffast-math in a user's build cannot drop that.
constexpr bool exceeds(double value, double limit) {
  return std::bit_cast<std::uint64_t>(value) << 1U > std::bit_cast<std::uint64_t>(limit) << 1U;
}

/// The larger magnitude, where NaN counts as the largest of all.
constexpr double larger(double most, double value) {
  return exceeds(value, most) ? std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) << 1U >> 1U) : most;
}

/// An input if it has `values`, and otherwise an output. The pointers are into the memory of the buffers.
struct stream_segment {
  std::size_t offset = 0;
  std::size_t bytes = 0;
  const std::byte* values = nullptr;
  const double* reference = nullptr;
  const double* remainders = nullptr;  ///< What the reference of an f64 has beyond a double.
  double largest_error = 0;
  std::size_t step = 0;  ///< Elements from one window of the stream to the next.
};

struct stream_pass {
  pass over;  ///< Its segments are stream segments here.
  std::size_t positions = 1;
  narrow_format format;
  std::uint64_t poison = 0;
};

/// What a pass does to one segment of one slot. The indices are of its first element in the stream.
struct stream_visit {
  std::size_t offset = 0;  ///< From the pass's base.
  std::size_t count = 0;
  std::size_t checked_from = 0;
  std::size_t written_from = 0;
  bool writes = false;
};

constexpr stream_visit visit_of(const stream_pass& p, const stream_segment& s, std::size_t slot) {
  const segment part = cut({.bytes = s.bytes}, p.over.part);
  const std::size_t first = part.offset / p.over.width;
  const auto salt = static_cast<std::uint32_t>(slot);
  return {.offset = slot * p.over.stride + s.offset + part.offset,
          .count = part.bytes / p.over.width,
          .checked_from = first + s.step * window_position(p.positions, p.over.check_salt + salt),
          .written_from = first + s.step * window_position(p.positions, p.over.write_salt + salt),
          .writes = s.values != nullptr ? p.over.write_inputs : p.over.write_rest};
}

template <std::unsigned_integral Word>
constexpr double error_of(Word bits, const narrow_format& format, const stream_segment& s,
                          std::size_t index) {
  const double error = value_of(bits, format) - s.reference[index];
  return sizeof(Word) == 8 && s.remainders != nullptr ? error - s.remainders[index] : error;
}

/// What a pass found. The sums are not complete if an element is wrong.
struct stream_errors {
  static constexpr std::size_t none = ~std::size_t{0};

  double error_squares = 0;
  double true_squares = 0;
  double largest = 0;
  std::size_t count = 0;
  /// The offset from the pass's base of a changed input, or of an output beyond its `largest_error`. That
  /// element is not overwritten.
  std::size_t first_wrong = none;

  constexpr void add(const stream_errors& other) {
    error_squares += other.error_squares;
    true_squares += other.true_squares;
    largest = other.largest > largest ? other.largest : largest;
    count += other.count;
    first_wrong = other.first_wrong < first_wrong ? other.first_wrong : first_wrong;
  }
};

}  // namespace collbench::detail
