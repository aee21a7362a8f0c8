// The buffers and the right result of all_to_all_v.
#pragma once

#include <collbench/core/collective.hpp>

namespace collbench {

/// all_to_all with blocks of different lengths, packed in rank order in both buffers.
template <class T = any_type>
struct all_to_all_v : collective_defaults<T> {
  static constexpr std::string_view name = "all_to_all_v";
  static constexpr bool block_per_rank = true;
  static constexpr bool uneven = true;
  static constexpr bool has_in_place = false;

  static double bus_factor(int ranks) { return detail::others_share(ranks); }

  static layout buffers(shape s, int rank) {
    layout sizes;
    for (int peer = 0; peer < s.ranks; ++peer) {
      sizes.in += s.sent(rank, peer);
      sizes.out += s.sent(peer, rank);
    }
    return sizes;
  }

  static std::vector<piece> expected(shape s, int rank) {
    std::vector<piece> pieces;
    for (int sender = 0; sender < s.ranks; ++sender) {
      if (!s.connects(sender, rank)) continue;
      piece& p = pieces.emplace_back(piece{.count = s.sent(sender, rank), .first_rank = sender});
      for (int earlier = 0; earlier < rank; ++earlier) p.from += s.sent(sender, earlier);
    }
    return pieces;
  }
};

}  // namespace collbench
