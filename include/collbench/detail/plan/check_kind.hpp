// The ways in which --check-only calls a contender.
#pragma once

#include <collbench/core/shape.hpp>
#include <collbench/detail/util/text.hpp>
#include <vector>

namespace collbench::detail::plan {

/// The first two make up the grid of cases. The others are costly, and run in one group size. `values` tries
/// special values and compares bits, and `same_bits` does only the second.
enum class check_kind : std::uint8_t {
  every_way,
  one_call,
  changing_counts,
  values,
  same_bits,
  large_count,
  many_calls,
  graph
};

/// As --conditions has them.
inline constexpr std::array<std::string_view, 8> check_kind_names{
    "five_ways", "single_call", "changing_sizes", "special_values",
    "same_bits", "large_count", "calls_in_a_row", "graph"};

inline constexpr std::size_t calls_in_a_row = 65792;

/// For the list of what a contender has passed; empty for a case of the grid, and for what nobody can fail.
inline std::string in_words(check_kind kind) {
  switch (kind) {
    case check_kind::changing_counts:
      return "changing sizes";
    case check_kind::values:
      return "special values";
    case check_kind::large_count:
      return "a large count";
    case check_kind::many_calls:
      return concat(calls_in_a_row, " calls in a row");
    case check_kind::graph:
      return "a graph";
    default:
      return {};
  }
}

struct planned_check {
  shape call;
  check_kind kind = check_kind::every_way;
  std::vector<std::size_t> counts{};  ///< Those that change, in ascending order. `call` has the last.
  bool asked_for = false;  ///< By its kind, so that it counts as a case even if it is a costly one.
};

}  // namespace collbench::detail::plan
