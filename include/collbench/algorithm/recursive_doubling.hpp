// Recursive doubling, for all-reduce, all-gather and scan.
#pragma once

#include <collbench/algorithm/comm.hpp>
#include <collbench/algorithm/hypercube.hpp>
#include <collbench/collective/all_gather.hpp>
#include <collbench/collective/all_reduce.hpp>
#include <collbench/collective/scan.hpp>

namespace collbench {

/// Exchanges with ranks at doubling distances: the fewest steps.
struct recursive_doubling {
  static constexpr std::string_view name = "recursive_doubling";

  static std::size_t scratch_count(shape s) { return s.op == reduction::none ? 0 : s.count; }

  /// On the corners, completes `all`, given that each holds the chunks of the ranks it stands for.
  template <point_to_point X, element T>
  static void spread(comm<X>& c, const detail::hypercube& cube, view<T> all) {
    for (int bit = 1; bit < cube.corners(); bit *= 2) {
      const auto held_by = [&](int corner) {
        const int first = corner & -bit;
        return all.chunks(cube.rank_at(first), cube.rank_at(first + bit), c.size());
      };
      c.exchange(to(cube.across(bit), held_by(cube.corner())),
                 from(cube.across(bit), held_by(cube.corner() ^ bit)));
    }
  }

  template <point_to_point X, element T>
  void operator()(comm<X>& c, call<all_gather<T>> a) const {
    const detail::hypercube cube(c.rank(), c.size());
    if (cube.waits()) return detail::leave_to_partner(c, cube, a);
    c.copy(a.out.chunk(c.rank(), c.size()), a.in);
    if (cube.partner() != nobody) c.exchange(from(cube.partner(), a.out.chunk(cube.partner(), c.size())));
    spread(c, cube, a.out);
    c.exchange(to(cube.partner(), a.out));
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<all_reduce<T, Op>> a) const {
    const detail::hypercube cube(c.rank(), c.size());
    if (cube.waits()) return detail::leave_to_partner(c, cube, a);
    view<const T> partial = detail::absorb_partner<Op>(c, cube, a.in, a.out, a.scratch);
    for (int bit = 1; bit < cube.corners(); bit *= 2) {
      c.exchange(to(cube.across(bit), partial), from(cube.across(bit), a.scratch));
      // Both ranks put the operands in one order, since that decides the minimum of NaN and 1, or of 0 and
      // -0.
      const view<const T> theirs = a.scratch;
      const bool lower = (cube.corner() & bit) == 0;
      c.reduce(Op{}, a.out, lower ? partial : theirs, lower ? theirs : partial);
      partial = a.out;
    }
    c.copy(a.out, partial);
    c.exchange(to(cube.partner(), a.out));
  }

  template <point_to_point X, element T, reduction_operator Op>
  void operator()(comm<X>& c, call<scan<T, Op>> a) const {
    view<const T> partial = a.in;
    for (int distance = 1; distance < c.size(); distance *= 2) {
      const bool receives = c.rank() >= distance;
      c.exchange(to(c.rank() + distance < c.size() ? c.rank() + distance : nobody, partial),
                 from(receives ? c.rank() - distance : nobody, a.scratch));
      if (!receives) continue;
      c.reduce(Op{}, a.out, a.scratch, partial);
      partial = a.out;
    }
    c.copy(a.out, partial);
  }
};

}  // namespace collbench
