// The ring, for all-reduce, all-gather and reduce-scatter.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <collbench/collective/all_gather.hpp>
#include <collbench/collective/all_gather_v.hpp>
#include <collbench/collective/all_reduce.hpp>
#include <collbench/collective/reduce_scatter.hpp>
#include <collbench/collective/reduce_scatter_v.hpp>
#include <collbench/detail/util/units.hpp>

namespace collbench {

/// Chunks travel round the ring: the least data on each link, in ranks - 1 steps for each phase.
struct ring {
  static constexpr std::string_view name = "ring";

  template <element T, reduction_operator Op>
  static std::size_t scratch_count(all_reduce<T, Op> /*collective*/, shape s) {
    return s.in_place() ? detail::divide_up(s.count, static_cast<std::size_t>(s.ranks)) : 0;
  }

  template <element T, reduction_operator Op>
  static std::size_t scratch_count(reduce_scatter<T, Op> /*collective*/, shape s) {
    return s.blocks(2);
  }

  template <element T, reduction_operator Op>
  static std::size_t scratch_count(reduce_scatter_v<T, Op> /*collective*/, shape s) {
    std::size_t largest = 0;
    for (int rank = 0; rank < s.ranks; ++rank) largest = std::max(largest, s.block_of(rank));
    return 2 * largest;
  }

  /// Completes `all` on every rank, given that rank r holds chunk r - `shift`.
  template <point_to_point X, element T>
  static void circulate(comm<X>& c, view<T> all, int shift = 0) {
    const int n = c.size();
    for (int step = 0; step < n - 1; ++step) {
      c.exchange(to(c.around(1), all.chunk(c.around(-shift - step), n)),
                 from(c.around(-1), all.chunk(c.around(-shift - step - 1), n)));
    }
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<all_gather<T>> a) const {
    c.copy(a.out.chunk(c.rank(), c.size()), a.in);
    circulate(c, a.out);
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<reduce_scatter<T, Op>> a) const {
    const int n = c.size();
    view<const T> partial = a.in.chunk(c.around(-1), n);
    for (int step = 1; step < n; ++step) {
      const view<T> incoming = a.scratch.chunk(step % 2, 2);
      const view<T> result = step == n - 1 ? a.out : incoming;
      c.exchange(to(c.around(1), partial), from(c.around(-1), incoming));
      c.reduce(Op{}, result, incoming, a.in.chunk(c.around(-step - 1), n));
      partial = result;
    }
    c.copy(a.out, partial);
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<all_gather_v<T>> a) const {
    const auto block = [&](int steps) { return a.blocks->out.block(a.out, c.around(steps)); };
    c.copy(block(0), a.in);
    for (int step = 0; step < c.size() - 1; ++step)
      c.exchange(to(c.around(1), block(-step)), from(c.around(-1), block(-step - 1)));
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<reduce_scatter_v<T, Op>> a) const {
    view<const T> partial = a.blocks->in.block(a.in, c.around(-1));
    for (int step = 1; step < c.size(); ++step) {
      const view<const T> own = a.blocks->in.block(a.in, c.around(-step - 1));
      const view<T> incoming = a.scratch.chunk(step % 2, 2).first(own.size());
      // An output at the start of the input can cover a part of this rank's block.
      const bool overlaps =
          a.in_place && a.out.data() != own.data() &&
          a.blocks->in.offsets[static_cast<std::size_t>(c.rank())] < static_cast<int>(own.size());
      const view<T> result = step == c.size() - 1 && !overlaps ? a.out : incoming;
      c.exchange(to(c.around(1), partial), from(c.around(-1), incoming));
      c.reduce(Op{}, result, incoming, own);
      partial = result;
    }
    c.copy(a.out, partial);
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<all_reduce<T, Op>> a) const {
    const int n = c.size();
    view<const T> partial = a.in.chunk(c.around(-1), n);
    for (int step = 1; step < n; ++step) {
      const int index = c.around(-step - 1);
      const view<T> result = a.out.chunk(index, n);
      const view<T> incoming = a.in_place ? a.scratch.first(result.size()) : result;
      c.exchange(to(c.around(1), partial), from(c.around(-1), incoming));
      c.reduce(Op{}, result, incoming, a.in.chunk(index, n));
      partial = result;
    }
    c.copy(a.out.chunk(c.rank(), n), partial);
    circulate(c, a.out);
  }
};

}  // namespace collbench
