// What a sweep has been told through Google Benchmark's calls, such as ->Range(8, 1 << 20).
#pragma once

#include <algorithm>
#include <collbench/detail/util/text.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace collbench::detail::registry {

inline constexpr std::size_t most_cases = 100'000;

template <class T>
concept time_unit = requires { T::kMillisecond; };

/// These go before the flags of the same meaning. 0 leaves the choice to the flag.
struct run_settings {
  int repetitions = 0;
  double min_seconds = 0;
  std::optional<int> unit{};  ///< A benchmark::TimeUnit.

  /// Cases of several sweeps that are compared take their turns together, so all get what any asks for.
  void merge(const run_settings& other) {
    repetitions = std::max(repetitions, other.repetitions);
    min_seconds = std::max(min_seconds, other.min_seconds);
    if (!unit) unit = other.unit;
  }
};

/// A mistake is kept until the program runs, since an exception before main would say nothing.
struct benchmark_habits {
  std::vector<std::size_t> sizes{};
  std::int64_t multiplier = 8;
  run_settings settings{};
  std::string mistake{};

  bool require(bool right, std::string_view otherwise) {
    if (!right && mistake.empty()) mistake = otherwise;
    return right;
  }

  void add(std::int64_t bytes) {
    if (require(bytes >= 0, "Arg() takes a number of bytes from 0 up"))
      sizes.push_back(static_cast<std::size_t>(bytes));
  }

  /// Both ends, and the powers of the multiplier between them.
  void add_range(std::int64_t first, std::int64_t last) {
    if (!require(first >= 0 && first <= last, "Range(first, last) needs 0 <= first <= last")) return;
    add(first);
    for (std::int64_t power = 1; power<last; power = power> last / multiplier ? last : power * multiplier) {
      if (power > first) add(power);
    }
    if (last != first) add(last);
  }

  /// One that is too long is cut off here, and refused when the program runs.
  void add_dense_range(std::int64_t first, std::int64_t last, std::int64_t step) {
    if (!require(first >= 0 && first <= last && step > 0,
                 "DenseRange(first, last, step) needs 0 <= first <= last, and a step above 0"))
      return;
    for (std::int64_t i = 0; i <= (last - first) / step && sizes.size() <= most_cases; ++i)
      add(first + i * step);
  }
};

}  // namespace collbench::detail::registry
