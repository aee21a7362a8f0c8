// The usual limits of an existing function, for only_if.
#pragma once

#include <bit>
#include <collbench/core/shape.hpp>
#include <utility>

namespace collbench {
namespace detail {

struct named_condition {
  const char* needs;
  bool (*test)(const shape& s);

  bool operator()(const shape& s) const { return test(s); }
};

}  // namespace detail

namespace condition {

inline constexpr detail::named_condition power_of_two_ranks{
    "a power of two of ranks",
    [](const shape& s) { return std::has_single_bit(static_cast<unsigned>(s.ranks)); }};
inline constexpr detail::named_condition even_ranks{"an even number of ranks",
                                                    [](const shape& s) { return s.ranks % 2 == 0; }};
inline constexpr detail::named_condition several_ranks{"more than one rank",
                                                       [](const shape& s) { return s.ranks > 1; }};
inline constexpr detail::named_condition root_0{"root 0", [](const shape& s) { return s.root == 0; }};
inline constexpr detail::named_condition nonzero_count{"a count above 0",
                                                       [](const shape& s) { return s.count != 0; }};
inline constexpr detail::named_condition count_at_least_ranks{
    "at least as many elements as ranks",
    [](const shape& s) { return std::cmp_greater_equal(s.count, s.ranks); }};
inline constexpr detail::named_condition count_multiple_of_ranks{
    "a count that is a multiple of the ranks",
    [](const shape& s) { return s.count % static_cast<std::size_t>(s.ranks) == 0; }};

}  // namespace condition
}  // namespace collbench
