// The buffers and the right result of reduce_scatter_v.
#pragma once

#include <collbench/core/collective.hpp>

namespace collbench {

/// reduce_scatter with blocks of different lengths, as in MPI_Reduce_scatter.
template <class T = any_type, class Op = default_operator<T>>
struct reduce_scatter_v : detail::with_uneven_ranks<T, Op> {
  static constexpr std::string_view name = "reduce_scatter_v";

  static bool repeats_in_place(int ranks) { return ranks == 1; }

  static layout buffers(shape s, int rank) {
    return {.in = s.start_of(s.ranks), .out = s.block_of(rank), .out_at = s.start_of(rank)};
  }
  static std::vector<piece> expected(shape s, int rank) {
    return {{.count = s.block_of(rank), .ranks = s.ranks, .from = s.start_of(rank)}};
  }
};

}  // namespace collbench
