// The buffers and the right result of neighbour_exchange.
#pragma once

#include <collbench/collective/all_to_all_v.hpp>

namespace collbench {

/// An all_to_all_v along the edges of a graph, in which a rank knows only its neighbours.
template <class T = any_type>
struct neighbour_exchange : all_to_all_v<T> {
  static constexpr std::string_view name = "neighbour_exchange";
  static constexpr block_for division = block_for::neighbour;

  static double bus_factor(int ranks) { return ranks == 1 ? 0 : 1; }

  /// What a rank has for itself crosses no link.
  static double bus_factor(const shape& s) {
    if (s.traffic == nullptr) return detail::others_share(s.ranks);
    return detail::share_of(s.traffic->largest_total_with_others(s.count, s.width()),
                            s.traffic->largest_total(s.count, s.width()));
  }
};

}  // namespace collbench
