// The buffers and the right result of all_gather_v.
#pragma once

#include <collbench/core/collective.hpp>

namespace collbench {

/// all_gather with blocks of different lengths, packed in rank order.
template <class T = any_type>
struct all_gather_v : detail::with_uneven_ranks<T> {
  static constexpr std::string_view name = "all_gather_v";

  static bool repeats_in_place(int /*ranks*/) { return true; }

  static layout buffers(shape s, int rank) {
    return {.in = s.block_of(rank), .out = s.start_of(s.ranks), .in_at = s.start_of(rank)};
  }

  static std::vector<piece> expected(shape s, int /*rank*/) {
    std::vector<piece> pieces;
    pieces.reserve(static_cast<std::size_t>(s.ranks));
    for (int owner = 0; owner < s.ranks; ++owner)
      pieces.push_back({.count = s.block_of(owner), .first_rank = owner});
    return pieces;
  }
};

}  // namespace collbench
