// A pass over streams, on the host.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <collbench/memory/stream.hpp>
#include <cstring>
#include <limits>
#include <span>

namespace collbench::detail {

/// The errors of `count` outputs, whose references start at index `from`.
template <std::unsigned_integral Word>
stream_errors errors_on_host(const Word* outputs, std::size_t count, const narrow_format& format,
                             const stream_segment& s, std::size_t from) {
  // Sums of their own for each lane, since a compiler may not reorder one sum to vectorise it.
  constexpr std::size_t lanes = 4;
  std::array<double, lanes> errors{};
  std::array<double, lanes> truths{};
  std::array<double, lanes> largest{};
  const auto take = [&](std::size_t i, std::size_t lane) {
    const double error = std::abs(error_of(outputs[i], format, s, from + i));
    errors[lane] += error * error;
    truths[lane] += s.reference[from + i] * s.reference[from + i];
    largest[lane] = largest[lane] > error ? largest[lane] : error;
  };
  std::size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < lanes; ++lane) take(i + lane, lane);
  }
  for (; i < count; ++i) take(i, 0);
  stream_errors found{.count = count};
  for (std::size_t lane = 0; lane < lanes; ++lane) found.add({errors[lane], truths[lane], largest[lane]});
  return found;
}

/// Returns the index of the first wrong element, or the visit's count. Each stretch is rewritten while the
/// check still has it in the first-level cache.
template <std::unsigned_integral Word>
std::size_t visit_on_host(const stream_pass& p, const stream_segment& s, const stream_visit& v,
                          stream_errors& found) {
  constexpr std::size_t step = 512;
  for (std::size_t at = 0; at < v.count; at += step) {
    const std::size_t count = std::min(v.count - at, step);
    Word* const data = reinterpret_cast<Word*>(p.over.base + v.offset) + at;
    if (s.values != nullptr) {
      const Word* const values = reinterpret_cast<const Word*>(s.values) + at;
      if (p.over.check && !std::equal(data, data + count, values + v.checked_from))
        return at + static_cast<std::size_t>(
                        std::mismatch(data, data + count, values + v.checked_from).first - data);
      if (v.writes) std::copy_n(values + v.written_from, count, data);
      continue;
    }
    if (p.over.check) {
      const stream_errors part = errors_on_host(data, count, p.format, s, v.checked_from + at);
      const bool suspect = exceeds(part.largest, s.largest_error) ||
                           exceeds(part.error_squares, std::numeric_limits<double>::max());
      for (std::size_t i = 0; suspect && i < count; ++i) {
        if (exceeds(error_of(data[i], p.format, s, v.checked_from + at + i), s.largest_error)) return at + i;
      }
      found.add(part);
    }
    if (v.writes) std::fill_n(data, count, static_cast<Word>(p.poison));
  }
  return v.count;
}

inline stream_errors run_on_host(const stream_pass& p, std::span<const stream_segment> segments) {
  const auto visit = p.over.width == 1   ? visit_on_host<std::uint8_t>
                     : p.over.width == 2 ? visit_on_host<std::uint16_t>
                     : p.over.width == 4 ? visit_on_host<std::uint32_t>
                                         : visit_on_host<std::uint64_t>;
  stream_errors found;
  for (std::size_t slot = 0; slot < p.over.slots; ++slot) {
    for (const stream_segment& s : segments.subspan(p.over.first_segment, p.over.segments)) {
      const stream_visit v = visit_of(p, s, slot);
      const std::size_t right = visit(p, s, v, found);
      if (right != v.count) return {.first_wrong = v.offset + right * p.over.width};
    }
  }
  return found;
}

}  // namespace collbench::detail
