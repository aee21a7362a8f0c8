// Numbers as people read them.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <collbench/detail/util/units.hpp>
#include <string>

namespace collbench::detail {

/// At least three significant digits, without an exponent.
inline std::string figure(double value) {
  int decimals = 2;
  for (double scaled = value; scaled > 0 && scaled < 1 && decimals < 6; scaled *= 10) ++decimals;
  return fmt::format("{:.{}f}", value, decimals);
}

inline std::string microseconds(double seconds) { return figure(seconds * 1e6); }
inline std::string gigabytes_a_second(double rate) { return figure(rate / 1e9); }

/// A speed-up, to about four digits.
inline std::string speedup_figure(double ratio) {
  const int decimals = ratio < 0.01 ? 5 : ratio < 10 ? 3 : ratio < 100 ? 2 : ratio < 1000 ? 1 : 0;
  return fmt::format("{:.{}f}", ratio, decimals);
}

inline std::string whole_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

/// An error relative to the true result, to two digits: 0.57%, or 3.1e-08 where per cent would be hard to
/// read.
inline std::string error_figure(double share) {
  if (share == 0) return "0";
  if (share < 1e-4 || share >= 100) return fmt::format("{:.1e}", share);
  return fmt::format("{:.{}f}%", 100 * share, share < 1e-3 ? 3 : share < 1e-2 ? 2 : share < 0.1 ? 1 : 0);
}

/// A bound, so it is rounded up.
inline std::string margin_text(double share) {
  return fmt::format("within ±{:.1f}%", std::ceil(1000 * share - 1e-9) / 10);
}

inline std::string duration_text(double seconds) {
  return seconds < 100    ? fmt::format("{:.0f} s", seconds)
         : seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                          : fmt::format("{:.1f} h", seconds / 3600);
}

inline std::string size_span(std::size_t first, std::size_t last) {
  return first == last ? concat("at ", format_size(first))
                       : concat("from ", format_size(first), " to ", format_size(last));
}

inline std::string counted(std::size_t n, std::string_view thing) {
  return concat(n, " ", thing, n == 1 ? "" : "s");
}

}  // namespace collbench::detail
